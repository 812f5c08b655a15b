# The three parts find each other through ../bin and ../lib, under any prefix. A wheel's prefix is
# the environment that it is installed into.
if(SKBUILD)
    add_custom_target(parts DEPENDS ktrace)
    install(TARGETS ktrace DESTINATION ${SKBUILD_SCRIPTS_DIR})
    if(KTRACE_HAS_CUPTI)
        add_dependencies(parts kagent)
        install(TARGETS kcollect DESTINATION ${SKBUILD_SCRIPTS_DIR})
        install(TARGETS kagent DESTINATION ${SKBUILD_DATA_DIR}/lib)
        # "pip install --target" leaves that folder out, and puts the package beside bin.
        install(TARGETS kagent DESTINATION ktrace)
    endif()
    return()
endif()

add_custom_command(OUTPUT ktrace.1 ktrace.bash DEPENDS ktrace
    COMMAND ktrace --manual > ${PROJECT_BINARY_DIR}/ktrace.1
    COMMAND ktrace --completion > ${PROJECT_BINARY_DIR}/ktrace.bash)
add_custom_target(manual ALL DEPENDS ktrace.1 ktrace.bash)

install(TARGETS ktrace DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/ktrace.1 DESTINATION share/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/ktrace.bash DESTINATION share/bash-completion/completions
        RENAME ktrace)
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md DESTINATION share/doc/ktrace)
install(DIRECTORY docs DESTINATION share/doc/ktrace)
if(KTRACE_HAS_CUPTI)
    install(TARGETS kcollect DESTINATION bin)
    install(TARGETS kagent DESTINATION lib)
    # The loader finds a bare libkagent.so in /usr/local/lib only through its cache.
    install(CODE [[
        if(NOT DEFINED ENV{DESTDIR} AND CMAKE_INSTALL_PREFIX MATCHES "^/usr(/local)?/?$")
            execute_process(COMMAND /sbin/ldconfig)
        endif()]])
endif()

set(CPACK_GENERATOR DEB)
if(KTRACE_STATIC)
    list(APPEND CPACK_GENERATOR TGZ)
endif()
set(CPACK_PACKAGE_FILE_NAME ktrace-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The ktrace developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Says why a CUDA program's GPU work waited")
set(CPACK_PACKAGE_DESCRIPTION "Records an unmodified program, and predicts what each fix gains.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
