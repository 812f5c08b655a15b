/* Streams that encode what is written to them into another. Closing one leaves that other open, and
 * a failure to write shows there. */
#pragma once

#include <stdio.h>

FILE *filter_gzip(FILE *target);
FILE *filter_base64(FILE *target);
