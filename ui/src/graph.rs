//! Ordering a dependency graph whose nodes are numbered from zero.

/// The nodes, each before all of its `successors`. Nodes on or after a cycle are left out.
pub(crate) fn topological_order<I: Iterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> I,
) -> Vec<usize> {
    let mut predecessors = vec![0_usize; count];
    for next in (0..count).flat_map(&successors) {
        predecessors[next] += 1;
    }
    let mut ready: Vec<_> = (0..count).filter(|node| predecessors[*node] == 0).collect();
    let mut order = Vec::with_capacity(count);
    while let Some(node) = ready.pop() {
        order.push(node);
        for next in successors(node) {
            predecessors[next] -= 1;
            if predecessors[next] == 0 {
                ready.push(next);
            }
        }
    }
    order
}

/// Turns a graph into a tree. A node's parent is the shown node that ends the longest chain of its
/// dependencies. A node on a cycle gets a parent from outside the cycle, or none.
pub(crate) fn tree_parents<I: Iterator<Item = usize>>(
    count: usize,
    needs: impl Fn(usize) -> I,
    is_shown: impl Fn(usize) -> bool,
) -> Vec<Option<usize>> {
    let mut dependents = vec![Vec::new(); count];
    for node in 0..count {
        for need in needs(node) {
            dependents[need].push(node);
        }
    }
    // For each node, the length of its longest chain and the node that ends it.
    let mut longest = vec![(0_usize, None); count];
    for node in topological_order(count, |node| dependents[node].iter().copied()) {
        let chain = if is_shown(node) {
            (longest[node].0 + 1, Some(node))
        } else {
            longest[node]
        };
        for dependent in &dependents[node] {
            longest[*dependent] = longest[*dependent].max(chain);
        }
    }
    longest.into_iter().map(|(_, parent)| parent).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_ends_the_longest_chain_through_hidden_nodes_and_outside_cycles() {
        // 2 is hidden, and 4 and 5 need each other.
        let needs: [&[usize]; 6] = [&[], &[0], &[1], &[0, 2], &[0, 5], &[4]];
        let parents = tree_parents(6, |node| needs[node].iter().copied(), |node| node != 2);
        assert_eq!(parents, [None, Some(0), Some(1), Some(1), Some(0), None]);
    }
}
