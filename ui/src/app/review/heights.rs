//! Sharing the rows of a wide screen among Diff, Why and Affects by what each needs.
//!
//! Arrays are in that order. A height counts the pane's top border, and is 0 for a pane with nothing to show.

/// The top border, a line, and the line that says how many more there are.
pub(super) const SMALLEST: usize = 3;

/// For each pane, whether it stands under the tree and not beside it.
pub(super) type UnderTree = [bool; 3];

/// A pane moves under the tree only if that shows more. Why's lines count for most.
pub(super) fn choose(needs: [usize; 3], beside: usize, under: usize) -> UnderTree {
    const WEIGHTS: [usize; 3] = [2, 4, 1];
    let cost = |places: &UnderTree| -> usize {
        let heights = of(needs, *places, beside, under);
        (0..3)
            .map(|at| (needs[at] - heights[at]) * WEIGHTS[at])
            .sum()
    };
    let choices = [
        [false, false, false],
        [false, false, true],
        [false, true, false],
        [false, true, true],
    ];
    let possible = choices.into_iter().filter(|places| fits(*places, under));
    possible.min_by_key(cost).unwrap_or_default()
}

pub(super) fn fits(places: UnderTree, under: usize) -> bool {
    places.iter().filter(|is_under| **is_under).count() * SMALLEST <= under
}

pub(super) fn of(needs: [usize; 3], places: UnderTree, beside: usize, under: usize) -> [usize; 3] {
    let needs_in = |is_under| [0, 1, 2].map(|at| needs[at] * usize::from(places[at] == is_under));
    let beside = share(needs_in(false), beside);
    let under = share(needs_in(true), under);
    [0, 1, 2].map(|at| beside[at] + under[at])
}

/// Affects is sure only of a few rows, and Diff and Why each of half of the rest.
fn share([diff, why, affects]: [usize; 3], room: usize) -> [usize; 3] {
    let rest = room.saturating_sub(affects.min(SMALLEST));
    let why = why.min(rest.saturating_sub(diff).max(rest / 2));
    let diff = diff.min(rest - why);
    [diff, why, affects.min(room - diff - why)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_pane_is_cut_while_its_column_has_rows_to_spare() {
        let sizes = [0, 2, 5, 14, 40];
        for diff in &sizes[1..] {
            for (why, affects) in sizes.iter().flat_map(|why| sizes.map(|it| (*why, it))) {
                let needs = [*diff, why, affects];
                let heights = share(needs, 29);
                let wanted: usize = needs.iter().sum();
                assert_eq!(heights.iter().sum::<usize>(), wanted.min(29), "{needs:?}");
                assert!((0..3).all(|at| heights[at] >= needs[at].min(SMALLEST)));
            }
        }
    }

    #[test]
    fn panes_move_under_a_short_tree_only_when_they_would_be_cut() {
        assert_eq!(choose([8, 10, 5], 29, 12), [false, false, false]);
        assert_eq!(choose([8, 20, 9], 29, 12), [false, false, true]);
        assert_eq!(choose([60, 11, 0], 29, 12), [false, true, false]);
        assert_eq!(choose([60, 11, 9], 29, 2), [false, false, false]);
    }
}
