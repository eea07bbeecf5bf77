// The `__builtin_` forms of C's functions on memory and strings. They work a byte at a time.

@for TO in writable
$TO void *__builtin_memset($TO void *to, int value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        (($TO uchar *)to)[i] = value;
    return to;
}

void __builtin_memset_inline($TO void *to, int value, size_t bytes) { __builtin_memset(to, value, bytes); }

void __builtin_bzero($TO void *to, size_t bytes) { __builtin_memset(to, 0, bytes); }

@for TO in writable
@for FROM in readable
$TO void *__builtin_memcpy($TO void *to, const $FROM void *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        (($TO uchar *)to)[i] = ((const $FROM uchar *)from)[i];
    return to;
}

void __builtin_memcpy_inline($TO void *to, const $FROM void *from, size_t bytes) { __builtin_memcpy(to, from, bytes); }

$TO void *__builtin_mempcpy($TO void *to, const $FROM void *from, size_t bytes) {
    return ($TO char *)__builtin_memcpy(to, from, bytes) + bytes;
}

$TO void *__builtin_memmove($TO void *to, const $FROM void *from, size_t bytes) {
    bool backwards = (size_t)to - (size_t)from < bytes;
    for (size_t step = 0; step < bytes; step++) {
        size_t i = backwards ? bytes - 1 - step : step;
        (($TO uchar *)to)[i] = ((const $FROM uchar *)from)[i];
    }
    return to;
}

void __builtin_bcopy(const $FROM void *from, $TO void *to, size_t bytes) { __builtin_memmove(to, from, bytes); }

$TO char *__builtin_stpncpy($TO char *to, const $FROM char *from, size_t bytes) {
    size_t length = __bounded_length(from, bytes);
    __builtin_bzero(__builtin_mempcpy(to, from, length), bytes - length);
    return to + length;
}

$TO char *__builtin_stpcpy($TO char *to, const $FROM char *from) {
    return __builtin_stpncpy(to, from, __builtin_strlen(from) + 1);
}

$TO char *__builtin_strncpy($TO char *to, const $FROM char *from, size_t bytes) {
    return __builtin_stpncpy(to, from, bytes), to;
}

$TO char *__builtin_strcpy($TO char *to, const $FROM char *from) { return __builtin_stpcpy(to, from), to; }

$TO char *__builtin_strncat($TO char *to, const $FROM char *from, size_t bytes) {
    *__builtin_stpncpy(to + __builtin_strlen(to), from, __bounded_length(from, bytes)) = 0;
    return to;
}

$TO char *__builtin_strcat($TO char *to, const $FROM char *from) { return __builtin_strncat(to, from, (size_t)-1); }

@for A in readable
size_t __bounded_length(const $A char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

size_t __builtin_strlen(const $A char *text) { return __bounded_length(text, (size_t)-1); }

$A void *__builtin_memchr(const $A void *memory, int value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        if (((const $A char *)memory)[i] == (char)value)
            return ($A char *)memory + i;
    return 0;
}

$A char *__builtin_char_memchr(const $A char *text, int value, size_t bytes) { return __builtin_memchr(text, value, bytes); }

$A char *__builtin_strchr(const $A char *text, int value) { return __builtin_memchr(text, value, __builtin_strlen(text) + 1); }

$A char *__builtin_strrchr(const $A char *text, int value) {
    for (size_t i = __builtin_strlen(text) + 1; i-- > 0;)
        if (text[i] == (char)value)
            return ($A char *)text + i;
    return 0;
}

@for A in readable
@for B in readable
int __compare_bytes(const $A void *a, const $B void *b, size_t bytes, bool is_text, bool folds_case) {
    for (size_t i = 0; i < bytes; i++) {
        int2 pair = (int2)(((const $A uchar *)a)[i], ((const $B uchar *)b)[i]);
        if (folds_case)
            pair += pair >= 'A' & pair <= 'Z' & 'a' - 'A';
        if (pair.x != pair.y || is_text && !pair.x)
            return pair.x - pair.y;
    }
    return 0;
}

int __builtin_memcmp(const $A void *a, const $B void *b, size_t bytes) { return __compare_bytes(a, b, bytes, false, false); }

int __builtin_bcmp(const $A void *a, const $B void *b, size_t bytes) { return __builtin_memcmp(a, b, bytes); }

int __builtin_strncmp(const $A char *a, const $B char *b, size_t bytes) { return __compare_bytes(a, b, bytes, true, false); }

int __builtin_strcmp(const $A char *a, const $B char *b) { return __builtin_strncmp(a, b, (size_t)-1); }

int __builtin_strncasecmp(const $A char *a, const $B char *b, size_t bytes) { return __compare_bytes(a, b, bytes, true, true); }

int __builtin_strcasecmp(const $A char *a, const $B char *b) { return __builtin_strncasecmp(a, b, (size_t)-1); }

size_t __span(const $A char *text, const $B char *set, bool inside) {
    size_t length = 0;
    while (text[length] && (__builtin_strchr(set, text[length]) != 0) == inside)
        length++;
    return length;
}

size_t __builtin_strspn(const $A char *text, const $B char *set) { return __span(text, set, true); }

size_t __builtin_strcspn(const $A char *text, const $B char *set) { return __span(text, set, false); }

$A char *__builtin_strpbrk(const $A char *text, const $B char *set) {
    text += __builtin_strcspn(text, set);
    return *text ? ($A char *)text : 0;
}

$A char *__builtin_strstr(const $A char *text, const $B char *part) {
    for (size_t length = __builtin_strlen(part); __builtin_strncmp(text, part, length); text++)
        if (!*text)
            return 0;
    return ($A char *)text;
}
