//! Finds a small feedback arc set: arcs whose removal makes a directed graph acyclic.
//!
//! Finding a minimum set is NP-hard. This module orders the nodes with the greedy heuristic of
//! Eades, Lin and Smyth, removes the backward arcs, and then restores each arc that closes no
//! cycle. The implementation in `petgraph` has neither weights nor the restoring pass.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

/// The maximum number of arc visits in the restoring pass.
const MAX_RESTORE_ARC_VISITS: usize = 50_000_000;

/// An arc between two node indices.
#[derive(Clone, Copy)]
pub struct WeightedArc {
    pub from: usize,
    pub to: usize,
    /// The cost of removing the arc; at least 1.
    pub weight: usize,
}

/// A directed graph with adjacency lists of arc indices.
pub struct WeightedDigraph {
    pub arcs: Vec<WeightedArc>,
    outgoing_arcs: Vec<Vec<usize>>,
    incoming_arcs: Vec<Vec<usize>>,
}

/// The total weights of the arcs between a node and the nodes that are not yet ordered.
#[derive(Clone, Copy, Default)]
struct WeightedDegree {
    outgoing: i64,
    incoming: i64,
}

impl WeightedDegree {
    /// Returns the key by which nodes are selected, lowest first. Sinks and sources come first,
    /// because they add no backward arc, followed by the node with the highest net outgoing weight.
    fn compute_selection_key(self) -> i64 {
        if self.outgoing == 0 || self.incoming == 0 {
            i64::MIN
        } else {
            self.incoming - self.outgoing
        }
    }
}

impl WeightedDigraph {
    pub fn new(node_count: usize, arcs: Vec<WeightedArc>) -> Self {
        let mut outgoing_arcs = vec![Vec::new(); node_count];
        let mut incoming_arcs = vec![Vec::new(); node_count];
        for (arc_index, arc) in arcs.iter().enumerate() {
            outgoing_arcs[arc.from].push(arc_index);
            incoming_arcs[arc.to].push(arc_index);
        }
        Self { arcs, outgoing_arcs, incoming_arcs }
    }

    /// Returns the sorted indices of the arcs in a feedback arc set.
    pub fn find_feedback_arcs(&self) -> Vec<usize> {
        let positions = self.compute_node_positions();
        let mut is_removed: Vec<bool> =
            self.arcs.iter().map(|arc| positions[arc.from] > positions[arc.to]).collect();

        let mut backward_arcs: Vec<usize> =
            (0..self.arcs.len()).filter(|&index| is_removed[index]).collect();
        backward_arcs.sort_by_key(|&index| Reverse(self.arcs[index].weight));
        let max_restore_attempts = MAX_RESTORE_ARC_VISITS / self.arcs.len().max(1);
        for &index in backward_arcs.iter().take(max_restore_attempts) {
            is_removed[index] =
                self.find_shortest_cycle(index, |other| !is_removed[other]).is_some();
        }
        (0..self.arcs.len()).filter(|&index| is_removed[index]).collect()
    }

    /// Returns the arc indices of a shortest cycle that starts with `first_arc` and continues along
    /// arcs for which `is_usable` is true.
    pub fn find_shortest_cycle(
        &self,
        first_arc: usize,
        is_usable: impl Fn(usize) -> bool,
    ) -> Option<Vec<usize>> {
        let WeightedArc { from: start_node, to: second_node, .. } = self.arcs[first_arc];
        // The search runs backward, and records each node's first arc toward `start_node`.
        let mut next_arcs = vec![None; self.incoming_arcs.len()];
        let mut queue = VecDeque::from([start_node]);
        while next_arcs[second_node].is_none() {
            let node = queue.pop_front()?;
            for &arc_index in &self.incoming_arcs[node] {
                let predecessor = self.arcs[arc_index].from;
                if is_usable(arc_index)
                    && predecessor != start_node
                    && next_arcs[predecessor].is_none()
                {
                    next_arcs[predecessor] = Some(arc_index);
                    queue.push_back(predecessor);
                }
            }
        }
        Some(std::iter::successors(Some(first_arc), |&arc| next_arcs[self.arcs[arc].to]).collect())
    }

    /// Returns the position of each node in an order that approximately minimizes the total weight
    /// of backward arcs.
    fn compute_node_positions(&self) -> Vec<usize> {
        let node_count = self.incoming_arcs.len();
        let mut degrees = vec![WeightedDegree::default(); node_count];
        for arc in &self.arcs {
            degrees[arc.from].outgoing += arc.weight as i64;
            degrees[arc.to].incoming += arc.weight as i64;
        }

        let mut unordered_nodes: BTreeSet<(i64, usize)> =
            (0..node_count).map(|node| (degrees[node].compute_selection_key(), node)).collect();
        let mut positions = vec![0; node_count];
        let mut free_positions = 0..node_count;
        while let Some((_, node)) = unordered_nodes.pop_first() {
            let is_sink = degrees[node].outgoing == 0;
            let position = if is_sink { free_positions.next_back() } else { free_positions.next() };
            positions[node] = position.unwrap_or_default();

            for &arc_index in self.incoming_arcs[node].iter().chain(&self.outgoing_arcs[node]) {
                let arc = self.arcs[arc_index];
                let neighbor = if arc.to == node { arc.from } else { arc.to };
                let degree = &mut degrees[neighbor];
                if !unordered_nodes.remove(&(degree.compute_selection_key(), neighbor)) {
                    continue;
                }
                if arc.to == node {
                    degree.outgoing -= arc.weight as i64;
                } else {
                    degree.incoming -= arc.weight as i64;
                }
                unordered_nodes.insert((degree.compute_selection_key(), neighbor));
            }
        }
        positions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_random_graph(random: &mut fastrand::Rng) -> WeightedDigraph {
        let node_count = random.usize(2..12);
        let mut arcs = Vec::new();
        for from in 0..node_count {
            for to in 0..node_count {
                if from != to && random.u8(..4) == 0 {
                    arcs.push(WeightedArc { from, to, weight: 1 + (from + to) % 3 });
                }
            }
        }
        WeightedDigraph::new(node_count, arcs)
    }

    #[test]
    fn feedback_arc_set_breaks_every_cycle_and_is_minimal() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let graph = create_random_graph(&mut random);
            let feedback_arcs = graph.find_feedback_arcs();
            for arc_index in 0..graph.arcs.len() {
                let cycle =
                    graph.find_shortest_cycle(arc_index, |arc| !feedback_arcs.contains(&arc));
                assert_eq!(cycle.is_some(), feedback_arcs.contains(&arc_index));
            }
        }
    }
}
