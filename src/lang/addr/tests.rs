use crate::addr::{InstanceKey, ProviderConfig, ResourceInstance, Target};

#[test]
fn printed_addresses_read_back() {
    for key in [
        "",
        "a.b",
        "say \"x\"\n",
        "${x} %{y} $$ $${z}",
        "\u{1b}[0m\u{202e}",
        "żółć\\",
    ] {
        let mut address: ResourceInstance = "module.a[3].module.b.data.t.n".parse().unwrap();
        address.key = InstanceKey::Str(key.into());
        let printed = address.to_string();
        assert!(!printed.contains(char::is_control), "{printed:?}");
        assert_eq!(
            printed.parse::<ResourceInstance>().unwrap(),
            address,
            "{printed}"
        );
    }
    let provider = r#"module.a.provider["example.com/n/t"].east"#;
    assert_eq!(
        provider.parse::<ProviderConfig>().unwrap().to_string(),
        provider
    );
}

#[test]
fn malformed_addresses_are_refused() {
    for text in [
        "",
        "module.a.",
        "t",
        "t.n[",
        "t.n[-1]",
        "t.n[\"a]",
        "t.n.x",
        "module.a[0]t.n",
    ] {
        assert!(text.parse::<Target>().is_err(), "{text}");
    }
}

#[test]
fn a_module_target_without_a_key_holds_every_instance() {
    let instance: ResourceInstance = "module.a[1].module.b.t.n".parse().unwrap();
    let holds = |target: &str| target.parse::<Target>().unwrap().contains(&instance);
    assert!(holds("module.a") && holds("module.a[1]") && holds("module.a[1].module.b"));
    assert!(!holds("module.a[0]") && !holds("module.a.module.b") && !holds("t.n"));
}
