/* Stand-ins for cuBLASLt and cuDNN, which log what they are given as the real ones would. */
#pragma once

#include <stdio.h>

typedef void cublas_callback(int level, const char *function, const char *message);
typedef void cudnn_callback(int severity, void *data, const void *debug, const char *message);

/* Each has these two. The second calls `run` from inside the library. Both give how many messages
 * the library has logged. */
long library_log(const char *function, const char *text);
long library_call(void (*run)(void));

/* cublas.c, built as libcublasLt.so.13. */
size_t cublasLtGetVersion(void);
int cublasLtLoggerSetCallback(cublas_callback *callback);
int cublasLtLoggerSetFile(FILE *file);
int cublasLtLoggerSetLevel(int level);
int cublasLtLoggerSetMask(int mask);

/* cudnn.c, built as libcudnn_graph.so.9. */
int cudnnSetCallback(unsigned mask, void *data, cudnn_callback *callback);
int cudnnGetCallback(unsigned *mask, void **data, cudnn_callback **callback);
