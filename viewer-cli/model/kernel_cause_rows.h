/* The rows of cause_rows.h for the causes that lie in a kernel's own code, shapes or launch. Each
 * shows through one or more flaws (flaw.h); the help here is for the first. */
/* clang-format off */

#define OF_KERNELS (CAUSE_IN_KERNEL | CAUSE_REDESIGNS | CAUSE_AT_OWN_CALL | CAUSE_NEVER_SERIALIZES)

CAUSE(CAUSE_NO_TENSOR_CORES,
      .name = "no-tensor-cores",
      .traits = OF_KERNELS | CAUSE_SHORTENS_KERNELS,
      .tie_rank = 0,
      .problem = "matrix products or convolutions run on the plain FP32 units",
      .summary = "a library's product or convolution ran in FP32, without the tensor cores",
      .note = "{op} {evidence}",
      .outside = NULL,
      .help = "allow TF32, which rounds the inputs from 23 bits of mantissa to 10: "
              "cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH). BF16 inputs, with 7 bits, are "
              "faster still",
      .torch_help = "allow TF32, which rounds the inputs from 23 bits of mantissa to 10: "
                    "torch.set_float32_matmul_precision(\"high\"). torch.autocast in bfloat16, with "
                    "7 bits, is faster still",
      .replay = "each such kernel takes what its shape should on the tensor cores; without a "
                "shape, it is faster by most of the ratio of the two peaks",
      .explanation = "Tensor cores multiply several times faster than the plain units, but take "
                     "inputs of less precision, so cuBLAS uses them for FP32 only when asked to. "
                     "Sums stay in FP32. Training seldom notices; a solver may. Where a GPU has no "
                     "TF32, or gains little from it, the advice is for 16-bit inputs.")

CAUSE(CAUSE_MISALIGNED,
      .name = "misaligned",
      .traits = OF_KERNELS | CAUSE_SHORTENS_KERNELS,
      .tie_rank = 0,
      .problem = "a size or an address makes a library fall back to a slower kernel",
      .summary = "a product's rows were not aligned to 16 bytes, so a slower kernel ran",
      .note = "{op} {evidence}",
      .outside = NULL,
      .help = "pad {padding}, and keep the padding out of the result",
      .torch_help = NULL,
      .replay = "each such product takes what its shape should; without a shape, it is faster by "
                "the usual factor for its kernel",
      .explanation = "The fast kernels load 16 bytes at a time, so each row of a matrix must begin "
                     "at a multiple of 16 bytes. A vocabulary or a sequence of odd length, or a "
                     "slice, breaks that. cuBLAS then takes an older kernel, whose name ends in "
                     "align1, align2 or align4.")

CAUSE(CAUSE_LAYOUT,
      .name = "layout",
      .traits = OF_KERNELS | CAUSE_SHORTENS_KERNELS,
      .tie_rank = 0,
      .problem = "kernels only transpose, cast or copy data for their neighbours",
      .summary = "a kernel only rearranged data, or ran slowly in the layout that it was given",
      .note = "{op} {evidence}",
      .outside = NULL,
      .help = "keep the images and the filters in NHWC, which the tensor cores take as it is",
      .torch_help = "put the channels last: call .to(memory_format=torch.channels_last) on the "
                    "model and on its inputs, and use reshape where view then fails",
      .replay = "the conversions take no time, and half-precision norms beside them under "
                "half of theirs; or else the copies and casts take no time",
      .explanation = "Tensor cores convolve with the channels last, so cuDNN converts each "
                     "channels-first tensor there and back. Frameworks also copy a tensor to make "
                     "it contiguous, or to change its type. A trace does not say whether such a "
                     "copy can go, so that gain is an upper bound.")

CAUSE(CAUSE_UNFUSED,
      .name = "unfused",
      .traits = OF_KERNELS | CAUSE_SHORTENS_KERNELS,
      .tie_rank = 0,
      .problem = "a chain of kernels passes its data through memory",
      .summary = "a kernel moved data through memory that a fused one would keep on the chip",
      .note = "{op} {evidence}",
      .outside = NULL,
      .help = "fuse these operations into one kernel",
      .torch_help = "fuse these operations with torch.compile, on the model or on this function. "
                    "Its first call takes seconds to minutes, and rounding can differ",
      .replay = "a chain takes as long as its longest kernel and a little of the rest; attention "
                "takes what its products should",
      .explanation = "Each operator of an eager framework reads its inputs from memory and writes "
                     "its result back. A fused kernel does that once for the whole chain. "
                     "Attention that is written out as a product, a softmax and a product is the "
                     "costliest case, and an optimizer that makes a pass for each operation is "
                     "another.")

CAUSE(CAUSE_SMALL_BLOCK,
      .name = "small-block",
      .traits = OF_KERNELS | CAUSE_SHORTENS_KERNELS,
      .tie_rank = 0,
      .problem = "blocks are so small that they leave most of a warp, or of an SM, unused",
      .summary = "its blocks had too few threads to fill a warp or an SM",
      .note = "{op} {evidence}",
      .outside = NULL,
      .help = "launch {op_name} with blocks of {better_block} threads, and as many fewer blocks; "
              "its threads must then check their bounds",
      .torch_help = NULL,
      .replay = "such a kernel is as much faster as more of its threads run at once, up to the "
                "memory's limit",
      .explanation = "A warp runs 32 threads of one block, and an SM holds at most 16 to 32 "
                     "blocks. So blocks of 8 threads leave three quarters of each warp idle, and "
                     "blocks of 32 fill half an SM. Only a kernel with more blocks than fit at "
                     "once counts, and no library's.")

CAUSE(CAUSE_SMALL_GRID,
      .name = "small-grid",
      .traits = OF_KERNELS | CAUSE_IS_CEILING | CAUSE_FILLS_SMS | CAUSE_REWRITES,
      .tie_rank = 0,
      .problem = "a kernel has too few blocks, and leaves most SMs empty",
      .summary = "a kernel that takes much of the time leaves most SMs empty",
      .note = "{op} {evidence}",
      .outside = NULL,
      .help = "split its work over more blocks, or batch several such launches into one",
      .torch_help = "batch several such calls into one, or use larger batches, which changes how "
                     "a model trains",
      .replay = "the work of such a kernel spreads evenly over as many blocks as the GPU holds",
      .explanation = "A block runs on one SM, so a grid of fewer blocks than SMs leaves the "
                     "others empty, although the timeline shows a busy GPU. So do many short "
                     "launches of that kind, and a last wave that is nearly empty. A trace does "
                     "not say whether the work can be split, so the gain is an upper bound. "
                     "Collectives and kernels that run beside others do not count.")

CAUSE(CAUSE_SLOW_KERNEL,
      .name = "slow-kernel",
      .traits = OF_KERNELS | CAUSE_REWRITES,
      .tie_rank = 0,
      .problem = "a kernel takes much of the time, and is not known to be near any limit",
      .summary = "a kernel that takes much of the time is not known to be near any limit",
      .note = "{op} {evidence}",
      .outside = NULL,
      .help = "look inside it: record with ktrace run --stalls, which names the line and the "
              "reason, or count with ncu --set full -c 1 -k regex:{op_word} YOUR_COMMAND",
      .torch_help = NULL,
      .replay = "such a kernel runs at the nearer limit of the hardware, or takes no time where "
                "neither is known, which gives an upper bound. With stalls, it loses the time of "
                "its main reason, or a part of that",
      .explanation = "A library's kernel is measured by its shapes. Of any other, a trace shows "
                     "the buffers that it was given and the classes of instruction in its code, "
                     "but not how much it computes. It may well be at the limit of arithmetic, so "
                     "the ceiling is often a far one. A trace that was recorded with --stalls "
                     "shows what bounds it, and at which line.")

CAUSE(CAUSE_THROTTLED,
      .name = "throttled",
      .traits = OF_KERNELS | CAUSE_SHORTENS_KERNELS,
      .tie_rank = 0,
      .problem = "power or heat holds the GPU's clocks down",
      .summary = "power or heat held the clocks well under what the load should get",
      .note = "{op} {evidence}",
      .outside = NULL,
      .help = "have the machine's cooling and power supply checked, or move to another GPU",
      .torch_help = NULL,
      .replay = "kernels run at the clock that their load should get; those that mostly wait for "
                "memory gain less",
      .explanation = "A healthy GPU also slows down under a heavy load, to stay within its power "
                     "limit. That is no finding. Heat is one, as are a limit that was lowered and "
                     "the hardware's own brake. The evidence comes from NVML, which imported "
                     "traces lack.")

#undef OF_KERNELS
/* clang-format on */
