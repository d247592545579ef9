#include "leaders.hpp"

#include <map>

int first_of_group(int rank_on_node, int ranks_on_node, int gpus) {
  if (!gpus || ranks_on_node <= gpus) return rank_on_node;
  const int size = ranks_on_node / gpus, in_larger_groups = ranks_on_node % gpus * (size + 1);
  if (rank_on_node < in_larger_groups) return rank_on_node - rank_on_node % (size + 1);
  return rank_on_node - (rank_on_node - in_larger_groups) % size;
}

namespace {

struct Group {
  std::vector<int32_t> ranks;
  int64_t rows = 0;
  size_t filling = 0; // the member that takes the next row
};

std::vector<Group> groups_of(const std::vector<Member> &members) {
  std::map<int64_t, Group> by_leader;
  for (size_t rank = 0; rank < members.size(); rank++) {
    Group &group = by_leader[members[rank].leader];
    group.ranks.push_back((int32_t)rank), group.rows += members[rank].rows;
  }
  std::vector<Group> groups;
  groups.reserve(by_leader.size());
  for (auto &entry : by_leader) groups.push_back(std::move(entry.second));
  return groups;
}

} // namespace

std::string partition_by_rank(const std::vector<Member> &members, const PetscInt *by_leader, int64_t all_rows,
                              std::vector<int32_t> &by_rank) {
  using std::to_string;
  std::vector<Group> groups = groups_of(members);
  std::vector<int64_t> taken(members.size());
  by_rank.resize(all_rows);
  for (int64_t row = 0; row < all_rows; row++) {
    const PetscInt leader = by_leader[row];
    if (leader < 0 || (size_t)leader >= groups.size())
      return "partData[" + to_string(row) + "] is " + to_string(leader) + ", but the leaders are numbered 0 to " +
             to_string(groups.size() - 1);
    Group &group = groups[leader];
    auto is_full = [&](int32_t rank) { return taken[rank] == members[rank].rows; };
    while (group.filling < group.ranks.size() && is_full(group.ranks[group.filling])) group.filling++;
    if (group.filling == group.ranks.size())
      return "partData gives leader " + to_string(leader) + " more than the " + to_string(group.rows) +
             " rows that its ranks passed";
    taken[by_rank[row] = group.ranks[group.filling]]++;
  }
  return "";
}
