/* The readers of cuBLASLt's and cuDNN's logs and of PyTorch's arguments, on what an H200 gave. */
#include "agent/cublas_log.h"
#include "agent/cudnn_log.h"
#include "agent/torch_arguments.h"
#include "base/array.h"
#include "tests/unit/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    LINE_BYTES = 1 << 16,
    DAMAGES = 2000,
};

static char line[LINE_BYTES];

/* Returns the rest of the case's first line that begins so and holds `part`. It may be changed. */
static char *line_of(const char *name, const char *verb, const char *part)
{
    gzFile file = gzopen(SOURCE_FOLDER "/tests/recordings/libraries.txt.gz", "rb");
    assert_non_null(file);
    bool is_in_case = false;
    bool is_found = false;
    while (!is_found && gzgets(file, line, sizeof line)) {
        line[strcspn(line, "\n")] = '\0';
        if (line[0] == '#')
            is_in_case = strcmp(line + strlen("# "), name) == 0;
        is_found = is_in_case && strncmp(line, verb, strlen(verb)) == 0 && strstr(line, part);
    }
    gzclose(file);
    assert_true(is_found);
    return line + strlen(verb) + 1;
}

/* Changes the first `old` in the text, which has room. */
static char *edited(char *text, const char *old, const char *new)
{
    static char rest[LINE_BYTES];
    char *at = strstr(text, old);
    assert_non_null(at);
    snprintf(rest, sizeof rest, "%s", at + strlen(old));
    stpcpy(stpcpy(at, new), rest);
    return text;
}

/* The readers get a block of the very size, so that a sanitizer sees any read past its end. */
static struct work product_of(const char *text)
{
    char *copy = strdup(text);
    struct logged_product product;
    if (!cublas_log_read("cublasLtMatmul", copy, &product))
        product.work = (struct work){0};
    free(copy);
    return product.work;
}

static struct cudnn_message message_of(const char *text)
{
    size_t length = strlen(text);
    char *lines = calloc(1, length + 2);
    for (size_t i = 0; lines && i < length; i++)
        lines[i] = (char)(text[i] == '|' ? 0 : text[i]);
    struct cudnn_message message;
    cudnn_log_read(lines, &message);
    free(lines);
    return message;
}

static struct work graph_of(const char *text)
{
    return message_of(text).work;
}

static char *sgemm(void)
{
    return line_of("sgemm", "cublas", "");
}

static char *graph(const char *name)
{
    return line_of(name, "cudnn", "executionPlan");
}

TEST(a_product_has_its_sizes_transposes_and_leading_dimensions)
{
    struct work work = product_of(sgemm());
    assert_int_equal(work.sizes.m, 1000);
    assert_int_equal(work.sizes.n, 600);
    assert_int_equal(work.sizes.k, 300);
    assert_int_equal(work.sizes.flops, 2 * 1000 * 600 * 300);
    assert_int_equal(work.sizes.bytes, 4 * (1000 * 300 + 300 * 600 + 1000 * 600));
    assert_int_equal(work.sizes.type, NUMBER_FP32);
    assert_string_equal(work.detail, "TN, lda 512, ldc 1024");
}

TEST(a_product_that_is_not_wholly_understood_has_no_work)
{
    static const char *const edits[][2] = {
        {"rows=300", "rows=301"},
        {"rows=300", "rows=300x"},
        {"rows=300", "rows=-300"},
        {"cols=1000", "cols=99999999999999999999"},
        {"type=R_32F", "type=R_6F_E2M3"},
        {"ld=512", "ld=512 batchCount=3"},
        {"ld=512", "ld=512 batchMode=GROUPED"},
        {"transa=OP_T", "transa=OP_X"},
        {"transa=OP_T", "transa=OP_T fillMode=FILL_MODE_LOWER"},
        {"computeType=", "type="},
        {"Ddesc=[", "Ddesc=0X7F00 ["},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        assert_int_equal(product_of(edited(sgemm(), edits[i][0], edits[i][1])).sizes.kind, 0);
    struct logged_product product;
    assert_false(cublas_log_read("cublasLtMatmulAlgoGetHeuristic", sgemm(), &product));
}

TEST(a_signature_leaves_out_only_addresses)
{
    struct logged_product first;
    struct logged_product again;
    struct logged_product other;
    assert_true(cublas_log_read("cublasLtMatmul", line_of("k512", "cublas", ""), &first));
    assert_true(cublas_log_read("cublasLtMatmul", line_of("k512-again", "cublas", ""), &again));
    assert_true(cublas_log_read("cublasLtMatmul", line_of("k576", "cublas", ""), &other));
    assert_int_not_equal(first.inputs[0].address, again.inputs[0].address);
    assert_int_equal(first.signature, again.signature);
    assert_int_not_equal(first.signature, other.signature);
    /* These two have the same work, and yet other sizes in their kernels' arguments. */
    uint64_t upright = message_of(graph("strided")).signature;
    assert_int_not_equal(upright, message_of(edited(graph("strided"), "56,40", "40,56")).signature);
}

TEST(a_convolution_counts_the_channels_of_one_group)
{
    struct work work = graph_of(line_of("groups", "cudnn", "BACKWARD_FILTER"));
    assert_int_equal(work.sizes.batch, 16);
    assert_int_equal(work.sizes.m, 56 * 40);
    assert_int_equal(work.sizes.n, 96);
    assert_int_equal(work.sizes.k, 32);
    assert_int_equal(work.sizes.flops, 2 * 16 * 56 * 40 * 96 * 32 * 9);
    assert_string_equal(work.detail, "3x3, groups 2, wgrad, nhwc");
}

TEST(a_graph_that_is_not_wholly_understood_has_no_work)
{
    static const char *const edits[][3] = {
        {"strided", "[16,3,56,40]", "[15,3,56,40]"},
        {"strided", "[16,3,56,40]", "[16,4,56,40]"},
        {"strided", "[16,3,56,40]", "[16,3,56,40,1,1,1]"},
        {"strided", "[16,3,56,40]", "[16,3,56,4O]"},
        {"strided", "CUDNN_DATA_FLOAT", "CUDNN_DATA_INT8x32"},
        {"strided", "uid: type=int64_t; val=", "vectorCount: type=int64_t; val="},
        {"cudnn-full", "val=[];", "val=[3,1,1,1];"},
        {"cudnn-full", "uid:", "raggedOffset:"},
        {"cudnn-causal", "CMP_GE", "CMP_LT"},
        {"cudnn-causal", "_EXP ", "_TANH_FWD "},
        {"cudnn-causal", "[5,7,200,64]", "[5,7,100,64]"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        assert_int_not_equal(graph_of(graph(edits[i][0])).sizes.kind, 0);
        assert_int_equal(graph_of(edited(graph(edits[i][0]), edits[i][1], edits[i][2])).sizes.kind,
                         0);
    }
}

static void assert_survives_damage(char *text, struct work (*read)(const char *text))
{
    uint64_t seed = 1;
    uint64_t flops = read(text).sizes.flops;
    uint32_t length = (uint32_t)strlen(text);
    for (int i = 0; i < DAMAGES; i++) {
        char *at = text + random_below(&seed, length);
        char kept = *at;
        *at = '\0';
        uint64_t when_cut = read(text).sizes.flops;
        assert_true(!when_cut || when_cut == flops);
        *at = "[]|=,; 09x"[random_below(&seed, 10)];
        read(text);
        *at = kept;
    }
}

TEST(a_text_that_is_cut_gives_the_same_count_or_none_and_no_damage_is_fatal)
{
    assert_survives_damage(sgemm(), product_of);
    assert_survives_damage(graph("strided"), graph_of);
    assert_survives_damage(graph("cudnn-causal"), graph_of);
}

TEST(masked_attention_counts_the_pairs_that_are_left)
{
    uint64_t seed = 2;
    for (int round = 0; round < DAMAGES; round++) {
        struct attention attention = {.batch = 1,
                                      .heads = 1,
                                      .key_heads = 1,
                                      .queries = 1 + (int32_t)random_below(&seed, 20),
                                      .keys = 1 + (int32_t)random_below(&seed, 20),
                                      .key_size = 1,
                                      .value_size = 1,
                                      .left = (int32_t)random_below(&seed, 30),
                                      .right = (int32_t)random_below(&seed, 30),
                                      .type = NUMBER_FP16};
        attention.diagonal = round % 2 ? attention.keys - attention.queries : 0;
        attention.left = round % 3 ? attention.left : ATTENTION_UNLIMITED;
        int pairs = 0;
        for (int query = 0; query < attention.queries; query++)
            for (int key = 0; key < attention.keys; key++)
                pairs += key - query - attention.diagonal <= attention.right &&
                         query + attention.diagonal - key <= attention.left;
        struct work work;
        assert_int_equal(attention_work(&attention, &work), pairs > 0);
        assert_int_equal(work.sizes.flops, 4 * pairs);
    }
}

/* Of a kernel with one parameter. */
static struct kernel_role read_launch(char *rest, struct argument_copy *copy)
{
    *copy = (struct argument_copy){0};
    strsep(&rest, " ");
    struct kernel_role role = kernel_role_of(strsep(&rest, " "));
    for (size_t i = 0; i < 6; i++)
        (i < 3 ? copy->grid : copy->block)[i % 3] =
            (uint32_t)strtoul(strsep(&rest, ", "), NULL, 10);
    for (rest += strlen("0:"); *rest; rest += 2)
        ((uint8_t *)copy->words)[copy->size++] =
            (uint8_t)strtoul((char[]){rest[0], rest[1], 0}, NULL, 16);
    return role;
}

TEST(arguments_that_have_moved_or_do_not_fit_the_grid_give_no_work)
{
    static const char *const launches[][2] = {{"flash", "flash_fwd_kernel"},
                                              {"flash-causal", "flash_fwd_splitkv_kernel"},
                                              {"flash", "dq_dk_dv"},
                                              {"efficient", "fmha_cutlassF"},
                                              {"efficient", "fmha_cutlassB"}};
    static struct argument_copy copy;
    static struct argument_copy other;
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        struct kernel_role role =
            read_launch(line_of(launches[i][0], "launch", launches[i][1]), &copy);
        struct attention attention;
        assert_true(torch_arguments_attention(&copy, role, &attention));
        other = copy;
        other.grid[attention.is_backward] *= 3;
        assert_false(torch_arguments_attention(&other, role, &attention));
        other = copy;
        other.size = 100;
        assert_false(torch_arguments_attention(&other, role, &attention));
        /* As if another version had added a field, of any of these sizes, before the scale. */
        for (size_t added = 4; added <= 16; added += 4) {
            other = copy;
            memcpy((char *)other.words + 80 + added, (char *)copy.words + 80, copy.size);
            assert_false(torch_arguments_attention(&other, role, &attention));
        }
    }
}

TEST(only_a_kernel_s_own_name_gives_its_role)
{
    static const struct {
        const char *symbol;
        enum kernel_role_kind kind;
    } kernels[] = {
        {"ampere_sgemm_128x64_nn", ROLE_COMPUTES},
        {"ampere_scudnn_winograd_128x128_ldg1_ldg4_relu_tile148t_nt_v1", ROLE_COMPUTES},
        {"wgrad2d_c1_k1_nhwc", ROLE_COMPUTES},
        {"wgrad2d_c1_k1_nhwc_reduce", ROLE_SERVES},
        {"_ZN4xmma4gemm14split_k_kernelINS0_13Kernel_traitsE", ROLE_SERVES},
        {"_Z15fft2d_r2c_64x64IfEvP6float2PKT_17kernel_gemm_params", ROLE_NONE},
        {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_13BinaryFunctorIffbNS0_3MaxE",
         ROLE_NONE},
        {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_13BinaryFunctorIff", ROLE_NONE},
        {"_Z999gemm", ROLE_NONE},
        {"_ZNS", ROLE_NONE},
        {"", ROLE_NONE},
        {NULL, ROLE_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        assert_int_equal(kernel_role_of(kernels[i].symbol).kind, kernels[i].kind);
}
