add_executable(cairn_bench gallery.c)
target_link_libraries(cairn_bench PRIVATE Cairn::cairn)
