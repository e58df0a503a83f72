//! What a provider says about its configuration, its resource types and its functions.

mod block;
mod coerce;
mod paths;
mod provider;

pub use block::{Attribute, Block, Description, NestedBlock, NestedType, Nesting};
pub use provider::{
    Capabilities, Catalog, FunctionParameter, FunctionSignature, IdentitySchema, ProviderSchema,
    ResourceSchema,
};
