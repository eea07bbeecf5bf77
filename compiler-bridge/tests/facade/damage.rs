//! The short, repeatable form of fuzzing source: every cut and every dropped word of one program.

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
