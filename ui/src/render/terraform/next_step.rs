//! What follows a plan that has changes, in the Terraform layout.

use super::phrases::RULE_WIDTH;
use crate::text::escape;

/// `program` is the name to run, and `saved` the file that the plan is in.
pub fn text(program: &str, saved: Option<&str>) -> String {
    let advice = match saved {
        Some(path) => format!(
            "Saved the plan to: {}\n\n\
             To perform exactly these actions, run the following command to apply:\n    \
             {program} apply {path:?}",
            escape(path)
        ),
        None => "Note: You didn't use the -out option to save this plan, so an apply makes a\n\
                 new one, which may differ."
            .to_owned(),
    };
    format!("\n{}\n\n{advice}\n", "─".repeat(RULE_WIDTH))
}
