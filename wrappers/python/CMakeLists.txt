# The wheel holds the library beside the Python files, under one name, because a wheel cannot hold links.
set_property(TARGET cairn PROPERTY VERSION)
set_property(TARGET cairn PROPERTY SOVERSION)
install(TARGETS cairn LIBRARY DESTINATION cairn COMPONENT wheel)
