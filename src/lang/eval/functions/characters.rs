//! What counts as one character.

use unicode_segmentation::UnicodeSegmentation;

/// Grapheme clusters as Unicode 15.0 defines them, which is what Terraform counts.
///
/// Later versions join Indic consonants across a virama, so those clusters are cut up again.
pub(super) fn characters(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.graphemes(true).flat_map(|cluster| {
        let mut earlier = Vec::new();
        let mut start = 0;
        for (at, c) in cluster.char_indices().skip(1) {
            if c.is_alphabetic() && stands_alone(c) && cluster[..at].ends_with(|c| !stands_alone(c))
            {
                earlier.push(&cluster[start..at]);
                start = at;
            }
        }
        earlier.into_iter().chain([&cluster[start..]])
    })
}

/// Whether it is not a mark that joins the letter before it.
fn stands_alone(c: char) -> bool {
    format!("a{c}").graphemes(true).count() == 2
}
