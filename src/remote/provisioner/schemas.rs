//! The arguments that provisioner and connection blocks take.

use std::sync::LazyLock;

use planwalk_lang::schema::{Attribute, Block};
use planwalk_lang::value::Type;

static LOCAL_EXEC: LazyLock<Block> = LazyLock::new(|| {
    Block::of_attributes([
        ("command", Attribute::required(Type::String)),
        ("interpreter", Attribute::optional(Type::list(Type::String))),
        ("working_dir", Attribute::optional(Type::String)),
        ("environment", Attribute::optional(Type::map(Type::String))),
        ("quiet", Attribute::optional(Type::Bool)),
    ])
});

static REMOTE_EXEC: LazyLock<Block> = LazyLock::new(|| {
    Block::of_attributes([
        ("inline", Attribute::optional(Type::list(Type::String))),
        ("script", Attribute::optional(Type::String)),
        ("scripts", Attribute::optional(Type::list(Type::String))),
    ])
});

static FILE: LazyLock<Block> = LazyLock::new(|| {
    Block::of_attributes([
        ("source", Attribute::optional(Type::String)),
        ("content", Attribute::optional(Type::String)),
        ("destination", Attribute::required(Type::String)),
    ])
});

/// Nothing is required, as two blocks may share the arguments between them. WinRM's are here so
/// that such a connection is refused by its type, and not argument by argument.
static CONNECTION: LazyLock<Block> = LazyLock::new(|| {
    let strings = "type host user password timeout script_path target_platform \
        private_key certificate host_key agent_identity \
        bastion_host bastion_user bastion_password bastion_private_key bastion_certificate bastion_host_key \
        proxy_scheme proxy_host proxy_user_name proxy_user_password cacert";
    let by_type = [
        (strings, Type::String),
        ("port bastion_port proxy_port", Type::Number),
        ("agent https insecure use_ntlm", Type::Bool),
    ];
    Block::of_attributes(by_type.iter().flat_map(|(names, ty)| {
        names
            .split_whitespace()
            .map(|name| (name, Attribute::optional(ty.clone())))
    }))
});

/// `None` for an unknown kind.
pub fn schema(kind: &str) -> Option<&'static Block> {
    match kind {
        "local-exec" => Some(&LOCAL_EXEC),
        "remote-exec" => Some(&REMOTE_EXEC),
        "file" => Some(&FILE),
        _ => None,
    }
}

pub fn connection_schema() -> &'static Block {
    &CONNECTION
}
