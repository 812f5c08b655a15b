/* One JSON document at a time. A key is NULL for an item of an array. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Open and close the document's own object. The fields of a document inside another go into the
 * object that is open. */
void json_begin(void);
void json_end(void);

/* For a document that an error broke off, and that has taken that as its last field. */
void json_end_if_open(void);

/* Opens one that goes to a file rather than stdout, with no white space. */
void json_begin_in(FILE *file);

void json_object(const char *key);
void json_object_end(void);
void json_array(const char *key);
void json_array_end(void);

void json_null(const char *key);
void json_bool(const char *key, bool value);
void json_int(const char *key, int64_t value);
void json_ints(const char *key, const int64_t *values, int count);
void json_real(const char *key, double value);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void json_text(const char *key, const char *text);

/* The value if `is_known`, and otherwise null. */
void json_int_if(const char *key, bool is_known, int64_t value);

/* Returns a new string, outside any document: "key":"text". The key must need no escapes. */
char *json_field_of(const char *key, const char *text);
