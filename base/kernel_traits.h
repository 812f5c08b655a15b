/* What a kernel's name shows beside its kind: whose it is, and how its library chose to run it. */
#pragma once

enum kernel_trait {
    TRAIT_OF_LIBRARY = 1 << 0, /* or of a compiler; its user cannot edit it */
    TRAIT_EAGER = 1 << 1,      /* one operator of a framework, which a compiler could fuse */
    TRAIT_FOREACH =
        1 << 2, /* one operation on many tensors, as of an optimizer that is not fused */
    TRAIT_PLAIN_FP32 = 1 << 3, /* a product or a convolution without tensor cores */
    TRAIT_TF32 = 1 << 4,
    TRAIT_HALF = 1 << 5, /* of either kind */
    /* A product on the tensor cores that loads less than 16 bytes at a time. */
    TRAIT_MISALIGNED = 1 << 6,
    TRAIT_LOADS_2_BYTES = 1 << 7,     /* too few for asynchronous copies */
    TRAIT_CONVERTS_CHANNELS = 1 << 8, /* between NCHW and NHWC, for cuDNN */
    TRAIT_CHANNELS_FIRST = 1 << 9,    /* a norm or a pooling that has a twin for NHWC */
    TRAIT_SOFTMAX = 1 << 10,          /* and no logarithm, which only a loss takes */
    TRAIT_BACKWARD = 1 << 11,
    TRAIT_MATRIX_VECTOR = 1 << 12,
    TRAIT_HIDES_BATCH = 1 << 13, /* its grid does not show whether it has several products */
    /* It prepares or finishes a product, a convolution or attention, whose arithmetic is another
     * kernel's. */
    TRAIT_ASSISTS = 1 << 14,
    TRAIT_SAVES_ARITHMETIC = 1 << 15, /* a convolution by Winograd's method or by FFT */
    TRAIT_MANY_TENSORS = 1 << 16,     /* as with TRAIT_FOREACH, but it may be fused already */
};

/* `name` is a kernel's whole signature. */
unsigned kernel_traits_of(const char *name);
