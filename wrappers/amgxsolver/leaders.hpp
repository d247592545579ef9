// AmgXWrapper merges the ranks that share a GPU onto a leader, and its users number their partitions by those leaders.
// Cairn merges nothing, so it needs the same partition by rank.
#pragma once

#include <petscsys.h>

#include <cstdint>
#include <string>
#include <vector>

// The first rank, on its node, of the group that this one belongs to. With no GPUs each rank stands alone.
int first_of_group(int rank_on_node, int ranks_on_node, int gpus);

struct Member {
  int64_t leader; // its rank in the whole communicator
  int64_t rows;
};

// A leader's rows, in ascending order, go to the members of its group in rank order. Returns what is wrong, or "".
std::string partition_by_rank(const std::vector<Member> &members, const PetscInt *by_leader, int64_t all_rows,
                              std::vector<int32_t> &by_rank);
