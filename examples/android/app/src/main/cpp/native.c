#include <jni.h>

#include "squares.h"

JNIEXPORT jstring JNICALL Java_org_example_squares_Squares_report(JNIEnv *env, jclass squares) {
    (void)squares;
    char report[512];
    sum_squares(report, sizeof report);
    return (*env)->NewStringUTF(env, report);
}
