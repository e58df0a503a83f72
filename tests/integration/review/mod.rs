//! Plans as people read them: folded, explained, and free of secrets.

mod causes;
mod compare;
mod documents;
mod layouts;
mod notices;
mod partial;
mod random_causes;
mod record;
mod reports;
mod stories;
mod true_causes;

use crate::support::Output;

/// The causes that a plan's text lists its changes under, without their counts.
fn headings(plan: &Output) -> Vec<&str> {
    let heading = regex::Regex::new(r"(?m)^(\S.*?)  (?:[-+~/<=>.]+ ?\d+ *)+$").unwrap();
    let found = heading.captures_iter(&plan.stdout);
    found.map(|it| it.get(1).unwrap().as_str()).collect()
}
