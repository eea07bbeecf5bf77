package org.example.squares;

final class Squares {
    static {
        System.loadLibrary("squares");
    }

    /** Runs the kernel, and returns the result or what went wrong. */
    static native String report();
}
