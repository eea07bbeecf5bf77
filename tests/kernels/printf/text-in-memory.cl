//! run text_is_copied
//!   char[] 103 114 97 110 105 116 101 0
//!   char[] 120 121
//!   prints <granite> 7 <  ani> <xy> <Ab> 100%
kernel void text_is_copied(constant char *label, global const char *unended) {
    char own[] = "ab";
    own[0] -= 32;
    printf("<%s> %d <%5.3s> <%.*s> <%s> 100%%\n", label, 7, label + 2, 2, unended, own);
}
