/* Smoothed aggregation for a given near-null space. */
#pragma once

enum { MOST_MODES = 16 };
