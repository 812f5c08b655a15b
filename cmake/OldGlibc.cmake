# A toolchain file that builds for the glibc in the sysroot that KTRACE_SYSROOT names in the
# environment. The other libraries are this system's static ones.
set(sysroot $ENV{KTRACE_SYSROOT})
set(CMAKE_C_FLAGS_INIT "--sysroot=${sysroot} -idirafter /usr/include")
foreach(kind EXE MODULE SHARED)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT "-B${sysroot}/usr/lib64 -L${sysroot}/usr/lib64")
endforeach()
