//! The `[[holds_data]]` sections: objects that hold data, besides those of the built-in types.

use planwalk_lang::addr::ResourceInstance;
use serde::Deserialize;
use toml::Spanned;

use super::lists::{List, Reader, any_or_absent};
use super::pattern::{AddressPattern, Glob};

/// A section as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[holds_data]] table")]
pub(super) struct HoldsDataTable {
    types: Option<List>,
    addresses: Option<List>,
}

pub(crate) struct HoldsData {
    types: Option<Vec<Glob>>,
    addresses: Option<Vec<AddressPattern>>,
}

impl HoldsData {
    pub(super) fn read(table: &Spanned<HoldsDataTable>, reader: &mut Reader) -> Self {
        let lists = table.get_ref();
        if lists.types.is_none() && lists.addresses.is_none() {
            let detail = "A [[holds_data]] section needs `types`, `addresses` or both.";
            reader.report(table.span(), detail);
        }
        Self {
            types: reader.patterns(&lists.types, Glob::name),
            addresses: reader.patterns(&lists.addresses, AddressPattern::parse),
        }
    }

    pub(crate) fn covers(&self, address: &ResourceInstance) -> bool {
        any_or_absent(&self.types, |glob| glob.matches(address.type_name()))
            && any_or_absent(&self.addresses, |pattern| pattern.matches(address))
    }
}
