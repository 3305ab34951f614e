cmake_minimum_required(VERSION 3.16)
project(key_exchange LANGUAGES C)

set(GENERATED "" CACHE PATH "The directory that ecgen wrote; leave it empty to use an installed library")
if(GENERATED)
    add_subdirectory("${GENERATED}" curve25519)
else()
    find_package(curve25519 REQUIRED)
endif()

add_executable(key_exchange ../key-exchange/main.c)
target_link_libraries(key_exchange PRIVATE curve25519::curve25519)
