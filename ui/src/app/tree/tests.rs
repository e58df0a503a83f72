use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

use super::{Direction, Filter, Nodes, RowPainter, TreeView};
use crate::app::{Action, Input, Theme};

type Tree = TreeView<&'static str>;

/// Words such as `a .b ..c`, where each dot is a level. A name in capitals starts closed.
fn nodes(outline: &'static str) -> Nodes<&'static str> {
    let mut nodes = Nodes::default();
    for word in outline.split(' ') {
        let name = word.trim_start_matches('.');
        nodes.push(name, word.len() - name.len()).starts_open = name != name.to_uppercase();
    }
    nodes
}

fn tree(outline: &'static str) -> Tree {
    let mut tree = Tree::default();
    tree.set_nodes(nodes(outline), None);
    tree
}

fn numbers(count: usize, depth: impl Fn(usize) -> usize) -> TreeView<usize> {
    let mut nodes = Nodes::default();
    for number in 0..count {
        nodes.push(number, depth(number));
    }
    let mut tree = TreeView::default();
    tree.set_nodes(nodes, None);
    tree
}

/// The lines that are not blank.
fn draw<K: ToString>(tree: &mut TreeView<K>, height: u16) -> Vec<String> {
    let area = Rect::new(0, 0, 30, height);
    let mut buffer = Buffer::empty(area);
    let painter = RowPainter {
        theme: &Theme::default(),
        is_focused: true,
        text: &|tree: &TreeView<K>, node, _| Line::from(tree.nodes()[node].key.to_string()),
        mark: None,
    };
    tree.draw(&mut buffer, area, &painter);
    (buffer.content.chunks(30))
        .map(|cells| cells.iter().map(|cell| cell.symbol()).collect::<String>())
        .map(|line| line.trim_end().to_owned())
        .filter(|line| !line.is_empty())
        .collect()
}

fn press<K>(tree: &mut TreeView<K>, actions: &[Action]) {
    for action in actions {
        tree.act(*action);
    }
}

fn matching(nodes: &Nodes<&str>, text: &str) -> Option<Vec<bool>> {
    Some(
        nodes
            .all()
            .map(|node| nodes[node].key.contains(text))
            .collect(),
    )
}

#[test]
fn keys_fold_and_move_without_a_frame_between_them() {
    let mut tree = tree("a .B ..c .d e");
    assert_eq!(draw(&mut tree, 9), ["> ▾ a", "    ▸ B", "    └ d", "    e"]);
    press(&mut tree, &[Action::Down, Action::Unfold, Action::Unfold]);
    assert_eq!(
        draw(&mut tree, 9),
        ["  ▾ a", "    ▾ B", ">     └ c", "    └ d", "    e"]
    );
    press(&mut tree, &[Action::Fold; 5]);
    assert_eq!(draw(&mut tree, 9), ["> ▸ a", "    e"]);
}

#[test]
fn a_click_selects_a_second_folds_and_one_below_the_rows_does_nothing() {
    let mut tree = tree("a b .c");
    draw(&mut tree, 9);
    assert!(!tree.click(Position::new(5, 6)));
    assert!(tree.click(Position::new(5, 1)));
    assert_eq!(draw(&mut tree, 9), ["    a", "> ▾ b", "    └ c"]);
    assert!(tree.click(Position::new(5, 1)));
    assert_eq!(draw(&mut tree, 9), ["    a", "> ▸ b"]);
}

#[test]
fn folds_and_the_cursor_follow_their_keys_when_the_nodes_change() {
    let mut tree = tree("a .b C .d");
    press(
        &mut tree,
        &[Action::Fold, Action::Down, Action::Unfold, Action::Down],
    );
    tree.set_nodes(nodes("x .C ..d a .b"), None);
    assert_eq!(
        draw(&mut tree, 9),
        ["  ▾ x", "    ▾ C", ">     └ d", "  ▸ a"]
    );
    tree.set_nodes(nodes("x .C a .b"), None);
    assert_eq!(tree.selected_key(), Some("a"));
}

#[test]
fn a_filter_shows_matches_under_their_ancestors_and_leaves_the_usual_folds_alone() {
    let outline = "A .x1 .b C .x2 d .e";
    let mut tree = tree(outline);
    tree.set_filter(matching(tree.nodes(), "x"));
    assert_eq!(
        draw(&mut tree, 9),
        ["  ▾ A", ">   └ x1", "  ▾ C", "    └ x2"]
    );
    press(&mut tree, &[Action::Fold, Action::Fold]);
    tree.set_nodes(nodes(outline), matching(&nodes(outline), "x"));
    assert_eq!(draw(&mut tree, 9), ["> ▸ A", "  ▾ C", "    └ x2"]);
    assert_eq!(tree.select_match(Direction::Backward), Ok(()));
    tree.set_filter(None);
    assert_eq!(
        draw(&mut tree, 9),
        ["  ▸ A", "  ▾ C", ">   └ x2", "  ▾ d", "    └ e"]
    );
    tree.set_filter(matching(tree.nodes(), "z"));
    assert_eq!(draw(&mut tree, 9), ["Nothing matches."]);
}

#[test]
fn the_filter_ignores_case_needs_every_word_and_negates() {
    let mut filter = Filter::default();
    filter.start_typing();
    for character in "NET  vpc !Pub !".chars() {
        filter.input(Input::Key(
            crossterm::event::KeyCode::Char(character).into(),
            None,
        ));
    }
    let mut words = filter.words();
    assert!(words.matches("module.VPC.aws_subnet.a"));
    assert!(!words.matches("module.vpc.aws_subnet.public"));
    assert!(!words.matches("aws_subnet.a"));
    assert!(words.matches("module.VPC.aws_subnet.É"));
    filter.input(Input::Key(crossterm::event::KeyCode::Esc.into(), None));
    assert!(!filter.is_active() && !filter.is_typing());
}

#[test]
fn a_range_covers_the_rows_between_its_ends() {
    let mut tree = tree("a B .c d e");
    press(&mut tree, &[Action::Down, Action::Down]);
    tree.toggle_range();
    press(&mut tree, &[Action::Top]);
    assert_eq!(tree.selected_rows(), [0, 1, 3]);
    assert_eq!(draw(&mut tree, 9), [">   a", "│ ▸ B", "│   d", "    e"]);
}

#[test]
fn a_long_tree_scrolls_a_row_at_a_time_and_answers_clicks_anywhere() {
    let mut tree = numbers(100_000, |number| number.min(2));
    let shown = |tree: &mut TreeView<usize>| -> Vec<usize> {
        let number = |line: &String| line.rsplit(' ').next().unwrap().parse().unwrap();
        draw(tree, 8).iter().map(number).collect()
    };
    press(&mut tree, &[Action::Bottom]);
    assert_eq!(shown(&mut tree), Vec::from_iter(99_993..100_000));
    tree.select(500);
    assert_eq!(shown(&mut tree), Vec::from_iter(498..505));
    tree.select(502);
    for cursor in 503..530 {
        press(&mut tree, &[Action::Down]);
        assert_eq!(shown(&mut tree), Vec::from_iter(cursor - 4..cursor + 3));
    }
    tree.click(Position::new(9, 0));
    assert_eq!(tree.selected_key(), Some(525));
}

#[test]
fn a_very_deep_chain_stops_indenting_and_still_folds() {
    let mut tree = numbers(20_000, |number| number);
    tree.select(15_000);
    press(&mut tree, &[Action::Fold]);
    let indent = " ".repeat(18);
    assert_eq!(
        draw(&mut tree, 3),
        [format!("  {indent}▾ 14999"), format!("> {indent}▸ 15000")]
    );
}

#[test]
fn pinned_rows_stay_in_view_and_can_be_clicked() {
    let mut nodes = nodes("a b");
    nodes.push("pinned", 0).is_pinned = true;
    for name in ["c", "d", "e", "f", "g"] {
        nodes.push(name, 0);
    }
    let mut tree = Tree::default();
    tree.set_nodes(nodes, None);
    press(&mut tree, &[Action::Bottom]);
    assert_eq!(
        draw(&mut tree, 5),
        ["    pinned", "    e", "    f", ">   g"]
    );
    tree.click(Position::new(6, 0));
    assert_eq!(tree.selected_key(), Some("pinned"));
}
