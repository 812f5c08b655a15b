# The part that needs only libc, and that the agent may use.
add_library(ktrace_guest STATIC detail.c duration.c error.c opcodes.c)

add_library(ktrace_base STATIC arch.c demangle.c signature.c intern.c map.c memory.c occupancy.c outfile.c
    parallel.c paths.c progress.c sort.c kernel_kinds.c kernel_traits.c)
target_link_libraries(ktrace_base PUBLIC ktrace_guest ktrace::demangler Threads::Threads)
