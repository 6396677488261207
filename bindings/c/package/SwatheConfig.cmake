# Defines the targets Swathe::shared and Swathe::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)

if(NOT TARGET Swathe::shared)
    get_filename_component(_swathe_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
    add_library(Swathe::shared SHARED IMPORTED)
    set_target_properties(Swathe::shared PROPERTIES
        IMPORTED_LOCATION "${_swathe_prefix}/lib/@SHARED@"
        INTERFACE_INCLUDE_DIRECTORIES "${_swathe_prefix}/include")
    add_library(Swathe::static STATIC IMPORTED)
    set_target_properties(Swathe::static PROPERTIES
        IMPORTED_LOCATION "${_swathe_prefix}/lib/libswathe_c.a"
        INTERFACE_INCLUDE_DIRECTORIES "${_swathe_prefix}/include"
        INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS};m")
    unset(_swathe_prefix)
endif()
