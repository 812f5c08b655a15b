#include "agent/cudnn_log.h"

#include "agent/cudnn_graph.h"
#include "agent/log_text.h"
#include "base/prefix.h"

struct reader {
    struct cudnn_graph graph;
    struct cudnn_operation operation; /* the one that is being read */
    size_t operation_indent;          /* 0 outside a graph's operations */
    struct cudnn_tensor *tensor;      /* or NULL */
    size_t tensor_indent;
    struct cudnn_tensor other; /* one that the operation's sizes do not depend on */
    struct cudnn_tensor settings;
    uint64_t signature;
};

static bool is_named(const char *line, const char *name)
{
    return starts_with(line, name) && line[strlen(name)] == ':';
}

/* A list that cannot be read has a length that nothing accepts. */
static struct cudnn_sizes read_sizes(const char *at)
{
    struct cudnn_sizes sizes = {0};
    if (strcmp(at, "[];") == 0)
        return sizes;
    for (char before = '['; *at == before && sizes.count < CUDNN_MOST_SIZES; before = ',') {
        at++;
        if (!log_text_take_number(&at, &sizes.of[sizes.count++]))
            return (struct cudnn_sizes){.count = -1};
    }
    return strcmp(at, "];") == 0 ? sizes : (struct cudnn_sizes){.count = -1};
}

static enum number_type read_type(const char *value)
{
    static const struct {
        const char *name;
        enum number_type type;
    } types[] = {{"CUDNN_DATA_DOUBLE ", NUMBER_FP64},  {"CUDNN_DATA_FLOAT ", NUMBER_FP32},
                 {"CUDNN_DATA_HALF ", NUMBER_FP16},    {"CUDNN_DATA_BFLOAT16 ", NUMBER_BF16},
                 {"CUDNN_DATA_FP8_E4M3 ", NUMBER_FP8}, {"CUDNN_DATA_FP8_E5M2 ", NUMBER_FP8},
                 {"CUDNN_DATA_INT8 ", NUMBER_INT8}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (starts_with(value, types[i].name))
            return types[i].type;
    return NUMBER_UNKNOWN;
}

static void read_property(struct reader *reader, const char *line, const char *value)
{
    struct cudnn_tensor *tensor = reader->tensor;
    if (is_named(line, "type") || is_named(line, "dataType"))
        tensor->type = read_type(value);
    else if (is_named(line, "dimA"))
        tensor->sizes = read_sizes(value);
    else if (is_named(line, "strideA") && tensor == &reader->settings)
        reader->operation.stride = read_sizes(value);
    else if (is_named(line, "strideA"))
        tensor->strides = read_sizes(value);
    else if (is_named(line, "dilationA"))
        reader->operation.dilation = read_sizes(value);
    else if (is_named(line, "mode") && starts_with(value, "CUDNN_POINTWISE_"))
        reader->operation.mode = value + strlen("CUDNN_POINTWISE_");
    else if (is_named(line, "isVirtual"))
        tensor->is_virtual = starts_with(value, "true");
    else if (is_named(line, "vectorCount") && strcmp(value, "1;") != 0)
        reader->graph.is_obscure = true; /* its sizes then count vectors */
    if (tensor == &reader->other && is_named(line, "dimA") && !tensor->sizes.count)
        reader->operation.other_fields--;
}

static void begin_field(struct reader *reader, const char *line, size_t indent)
{
    static const char *const operands[CUDNN_OPERANDS][4] = {
        {"xDesc", "dxDesc", "aDesc", "qDesc"},
        {"wDesc", "dwDesc", "bDesc", "kDesc"},
        {"yDesc", "dyDesc", "cDesc", "vDesc"},
    };
    reader->tensor_indent = indent;
    reader->tensor = &reader->other;
    for (size_t i = 0; i < CUDNN_OPERANDS; i++)
        for (size_t j = 0; j < sizeof *operands / sizeof **operands; j++)
            if (is_named(line, operands[i][j]))
                reader->tensor = &reader->operation.operands[i];
    if (is_named(line, "convDesc") || is_named(line, "oDesc") || is_named(line, "statsDesc") ||
        is_named(line, "scaleDesc"))
        reader->tensor = &reader->settings;
    reader->operation.other_fields += reader->tensor == &reader->other;
}

static enum cudnn_operation_kind kind_of(const char *text)
{
    static const struct {
        const char *part;
        enum cudnn_operation_kind kind;
    } kinds[] = {
        {"_CONVOLUTION_FORWARD_", CUDNN_FPROP},
        {"_CONVOLUTION_BACKWARD_DATA_", CUDNN_DGRAD},
        {"_CONVOLUTION_BACKWARD_FILTER_", CUDNN_WGRAD},
        {"_OPERATION_MATMUL_", CUDNN_PRODUCT},
        {"_OPERATION_SDPA_FWD_", CUDNN_ATTENTION},
        {"_OPERATION_POINTWISE_", CUDNN_ELEMENTWISE},
        {"=CONV_FORWARD;", CUDNN_FPROP},
        {"=CONV_BWD_DATA;", CUDNN_DGRAD},
        {"=CONV_BWD_FILTER;", CUDNN_WGRAD},
        {" cudnnConvolutionForward(", CUDNN_FPROP},
        {" cudnnConvolutionBiasActivationForward(", CUDNN_FPROP},
        {" cudnnConvolutionBackwardData(", CUDNN_DGRAD},
        {" cudnnConvolutionBackwardFilter(", CUDNN_WGRAD},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strstr(text, kinds[i].part))
            return kinds[i].kind;
    return CUDNN_OTHER_OPERATION;
}

static void end_operation(struct reader *reader)
{
    cudnn_graph_add(&reader->graph, &reader->operation);
    reader->operation = (struct cudnn_operation){0};
    reader->operation_indent = 0;
    reader->tensor = NULL;
}

static void read_note(struct cudnn_graph *graph, const char *note)
{
    graph->may_round |= is_named(note, "TENSOR_CORE") || is_named(note, "DOWN_CONVERT_INPUTS");
    if (is_named(note, "FFT"))
        graph->method = "fft";
    else if (starts_with(note, "WINOGRAD"))
        graph->method = "winograd";
}

/* Outside a graph, the operands are the fields of the call itself. */
static void read_line(struct reader *reader, const char *line, struct cudnn_message *message)
{
    enum {
        INDENT = 4
    };
    size_t indent = strspn(line, " ");
    line += indent;
    const char *value = strstr(line, "; val=");
    value = value ? value + strlen("; val=") : NULL;
    if (value)
        reader->signature = work_hash(reader->signature, line, strlen(line));
    if (indent <= reader->operation_indent && reader->operation_indent)
        end_operation(reader);
    if (indent <= reader->tensor_indent)
        reader->tensor = NULL;

    /* The true lengths of a ragged tensor are in the GPU's memory. */
    reader->graph.is_obscure |= starts_with(line, "ragged") && !strstr(line, "NULL");
    if (is_named(line, "operation")) {
        reader->operation = (struct cudnn_operation){.kind = kind_of(line)};
        reader->operation_indent = value ? 0 : indent;
        message->has_graph |= !value;
    } else if (starts_with(line, "CUDNN_NUMERICAL_NOTE_")) {
        if (value && starts_with(value, "true"))
            read_note(&reader->graph, line + strlen("CUDNN_NUMERICAL_NOTE_"));
    } else if (indent == reader->operation_indent + INDENT) {
        begin_field(reader, line, indent);
    } else if (reader->tensor && value && indent == reader->tensor_indent + INDENT) {
        read_property(reader, line, value);
    }
}

static enum cudnn_event event_of(const char *heading)
{
    const char *function = strstr(heading, " function cudnn");
    if (!function)
        return CUDNN_EVENT_NONE;
    if (strstr(function, "BackendExecuteInternal("))
        return CUDNN_EVENT_REPEATS;
    if (!strstr(function, "BackendExecute(") && !strstr(function, "Forward") &&
        !strstr(function, "Backward") && !strstr(function, "PopulateCudaGraph"))
        return CUDNN_EVENT_NONE;
    const char *first = heading + strlen(heading) + 1;
    return is_named(first + strspn(first, " "), "status") ? CUDNN_EVENT_ENDS : CUDNN_EVENT_BEGINS;
}

void cudnn_log_read(const char *lines, struct cudnn_message *message)
{
    *message = (struct cudnn_message){.event = event_of(lines)};
    bool matters = message->event == CUDNN_EVENT_BEGINS || message->event == CUDNN_EVENT_REPEATS;
    struct reader reader = {.operation.kind = matters ? kind_of(lines) : CUDNN_OTHER_OPERATION};
    bool is_whole = false;
    const char *line = lines;
    for (; *line; line += strlen(line) + 1) {
        if (matters)
            read_line(&reader, line, message);
        is_whole |= starts_with(line, "Time: ");
    }
    message->bytes = (size_t)(line - lines);
    if (!matters || !is_whole)
        return;
    if (!message->has_graph)
        end_operation(&reader);
    message->signature = reader.signature;
    message->may_round = reader.graph.may_round;
    if (!cudnn_graph_work(&reader.graph, &message->work))
        message->work = (struct work){0};
}
