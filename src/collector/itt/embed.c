/* Puts the built library.c into the collector. The build gives its path as ITT_LIBRARY. */
#ifdef ITT_LIBRARY

__asm__(".pushsection .rodata\n"
        ".globl itt_library, itt_library_end\n"
        ".hidden itt_library, itt_library_end\n"
        "itt_library: .incbin \"" ITT_LIBRARY "\"\n"
        "itt_library_end:\n"
        ".popsection");
#endif
