// Options that a shell would mangle.
//! options -D TYPE=ushort -DLANES=8 -D LIMIT=(3<<2|1) -D PICK(a,b)=((a)>(b)?(a):(b)) -DFLAG

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define QUOTE_EXPANDED(a) #a
#define QUOTE(a) QUOTE_EXPANDED(a)

constant char limit_text[] = QUOTE(LIMIT);

kernel void options_define_macros(CHECKS) {
    CHECK(sizeof(JOIN(TYPE, LANES)) == 16 && FLAG == 1);
    CHECK(PICK(LIMIT, OPAQUE(12)) == 13);
    CHECK(sizeof limit_text == 9 && limit_text[OPAQUE(5)] == '|');
}
