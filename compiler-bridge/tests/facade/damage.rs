//! The short, repeatable form of fuzzing text: every cut and every dropped piece of a program, directives and options.

use crate::{compiler, shader, source};

const PROGRAM: &str = "
#define AT( i ) p [ ( i ) & 7 ]
typedef struct { char c ; union { int4 v ; float f [ 4 ] ; } ; } S ;
constant int table [ ] = { 1 , [ 3 ] = 2 } ;
static int pick ( S s , int i ) { switch ( i ) { case 1 : return s . v . y ; default : return s . f [ i & 3 ] ; } }
kernel void k ( global int * p ) {
    S s = { . c = 'a' , . v = ( int4 ) ( AT( 0 ) ) } ;
    again : for ( int i = 0 ; i < AT( 1 ) ; i ++ ) { if ( AT( i ) ) goto again ; AT( 2 ) += pick ( s , table [ i ] ) ; }
}";

#[test]
fn damaged_source_builds_or_gets_a_diagnostic() {
    let (compiler, words) = (compiler(), PROGRAM.split_inclusive(' ').collect::<Vec<_>>());
    assert_eq!(compiler.build(source(PROGRAM), "").unwrap().kernels().len(), 1);
    for at in 0..words.len() {
        for text in [words[..at].concat(), words[..at].concat() + &words[at + 1..].concat()] {
            match compiler.build(source(&text), "") {
                Ok(program) => program.kernels().iter().for_each(|kernel| drop(shader(kernel))),
                Err(error) => {
                    assert!(error.log.contains("<source>:") && !error.log.contains("internal"), "{text}\n{error}")
                }
            }
        }
    }
}

/// Every cut of `text`, and `text` without each of its bytes.
fn damaged(text: &str) -> impl Iterator<Item = String> {
    (0..text.len()).flat_map(|at| [text[..at].into(), [&text[..at], &text[at + 1..]].concat()])
}

#[test]
fn damaged_directives_and_options_get_a_reason() {
    const DIRECTIVES: &str = "#define S(a, ...) #a __VA_OPT__(a ## 1)\n#if defined(S) && 'a' / (A - 1) < 0x1fu\n\
        #pragma pack(push, 2)\n#elif __has_include(<b.h>)\n#include \"b.h\"\n#endif\n#line 7 \"c\"\n\
        constant char s[] = S(\"\\n\" /* */) _Pragma(\"once\");";
    const OPTIONS: &str = r#"-DA=9 -D "B(x)=x + 1" -I "a b" -UC -D T=\"t\" -cl-std=CL3.0 -Werror -w"#;
    let compiler = compiler();
    compiler.build(source(DIRECTIVES), OPTIONS).unwrap();
    let texts = damaged(DIRECTIVES).map(|text| (text, OPTIONS.into()));
    for (text, options) in texts.chain(damaged(OPTIONS).map(|options| (DIRECTIVES.into(), options))) {
        if let Err(error) = compiler.build(source(&text), &options) {
            assert!(error.log.contains("error") && !error.log.contains("internal"), "{text}\n{options}\n{error}");
        }
    }
}
