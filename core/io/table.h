/* Dense tables: a Matrix Market file, or text with a row on each line. Both calls are collective. */
#pragma once

#include "core/io/market.h"

/* Of plain text only the columns are known so far, and `is_plain` is set. */
int table_read_header(Ctx *c, Input *in, cairn_table_options wanted, Header *header);
/* Adds this rank's entries to the pile, and sets the header's rows where they were not known. */
int table_read_entries(Ctx *c, Input *in, Header *header, const Global *starts, Pile *pile);
