//! The name under which each input is recorded. These are part of the stored format.

use std::collections::BTreeMap;
use std::path::PathBuf;

use planwalk_lang::addr::{
    LocalProviderConfig, LocalResource, ModuleInstance, ModulePath, Name, ResourceInstance,
};
use planwalk_lang::config::module_source::ModuleSource;
use planwalk_lang::config::{Config, Repetition, join_lexically};
use planwalk_lang::state::record::{Key, Salt};
use planwalk_lang::system::{Environment, FileAnswer};

/// Something in a module that has expressions of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Declaration {
    /// A variable's default.
    Variable(Name),
    Local(Name),
    Output(Name),
    /// A block's arguments.
    Resource(LocalResource),
    /// A block's `count` or `for_each`.
    ResourceRepetition(LocalResource),
    CallRepetition(Name),
    /// One argument of a module call.
    CallArgument(Name, Name),
    /// The arguments that a provider block passes on to its resources.
    Provider(LocalProviderConfig),
}

/// A block's repetition is recorded under one of these, so an entry also shows that it existed.
pub(crate) const REPETITIONS: [&str; 3] = ["single", "count", "for_each"];

pub(crate) fn repetition_name(repetition: &Repetition) -> &'static str {
    match repetition {
        Repetition::Single => REPETITIONS[0],
        Repetition::Count(_) => REPETITIONS[1],
        Repetition::ForEach(_) => REPETITIONS[2],
    }
}

pub(crate) struct Keys {
    salt: Salt,
    /// A module goes by its source without the version, so that its calls share their entries, and
    /// an upgrade or a rename finds them again.
    modules: BTreeMap<ModulePath, Key>,
    /// The earlier names of the blocks and calls that `moved` has renamed.
    renamed: BTreeMap<(ModulePath, String), String>,
}

impl Keys {
    pub(crate) fn new(salt: Salt, config: &Config) -> Self {
        let mut sources: BTreeMap<&ModulePath, PathBuf> = BTreeMap::new();
        let mut modules = BTreeMap::new();
        for (path, node) in &config.modules {
            let caller = path.parent().and_then(|parent| sources.get(&parent));
            let source = match (node.origin.as_ref().map(|origin| &origin.source), caller) {
                (Some(ModuleSource::Local(relative)), Some(caller)) => {
                    join_lexically(caller, relative)
                }
                (Some(ModuleSource::Registry(it)), _) => {
                    let name = format!("registry/{}/{}/{}", it.namespace, it.name, it.system);
                    join_lexically(name.as_ref(), &it.subdir)
                }
                (Some(ModuleSource::Remote(it)), _) => {
                    join_lexically(it.location.as_ref(), &it.subdir)
                }
                _ => ".".into(),
            };
            let key = salt.key("module").child(&source.to_string_lossy());
            modules.insert(path.clone(), key);
            sources.insert(path, source);
        }
        Self {
            salt,
            modules,
            renamed: BTreeMap::new(),
        }
    }

    /// Looks for a block or a call, such as `module.a`, under the name that it had before.
    pub(crate) fn rename(&mut self, module: &ModulePath, name: String, earlier: &str) {
        self.renamed
            .insert((module.clone(), name), earlier.to_owned());
    }

    pub(crate) fn earlier_name(&self, module: &ModulePath, name: &str) -> Option<&str> {
        let earlier = self.renamed.get(&(module.clone(), name.to_owned()));
        earlier.map(String::as_str)
    }

    fn named(&self, module: &ModulePath, name: String) -> Key {
        self.modules[module].child(self.earlier_name(module, &name).unwrap_or(&name))
    }

    pub(crate) fn of(&self, module: &ModulePath, declaration: &Declaration) -> Key {
        let named = |name: String| self.named(module, name);
        match declaration {
            Declaration::Variable(name) => named(format!("var.{name}")),
            Declaration::Local(name) => named(format!("local.{name}")),
            Declaration::Output(name) => named(format!("output.{name}")),
            Declaration::Resource(local) => named(local.to_string()),
            Declaration::ResourceRepetition(local) => named(local.to_string()).child("#repetition"),
            Declaration::CallRepetition(call) => {
                named(format!("module.{call}")).child("#repetition")
            }
            Declaration::CallArgument(call, name) => named(format!("module.{call}")).child(name),
            Declaration::Provider(provider) => named(format!("provider.{provider}")),
        }
    }

    pub(crate) fn call_source(&self, caller: &ModulePath, call: &str) -> Key {
        self.named(caller, format!("module.{call}"))
            .child("#source")
    }

    pub(crate) fn ignore_changes(&self, module: &ModulePath, local: &LocalResource) -> Key {
        self.named(module, local.to_string())
            .child("#ignore_changes")
    }

    /// The value of a variable of the root module.
    pub(crate) fn input(&self, name: &str) -> Key {
        self.salt.key("input").child(name)
    }

    /// What a local, an output or a variable came to in one module instance.
    pub(crate) fn result(&self, module: &ModuleInstance, name: &str) -> Key {
        self.salt.key("result").child(&format!("{module} {name}"))
    }

    /// What a data source gave for one attribute.
    pub(crate) fn data(&self, instance: &ResourceInstance, attribute: &str) -> Key {
        self.salt
            .key("data")
            .child(&format!("{instance} {attribute}"))
    }

    pub(crate) fn file(&self, environment: &Environment, file: &FileAnswer) -> Key {
        let key = self
            .salt
            .key("file")
            .child(&environment.relative(&file.path));
        match &file.search {
            Some(pattern) => key.child(pattern),
            None => key,
        }
    }

    /// Where the checkout is, which `abspath` and `path.cwd` show.
    pub(crate) fn directory(&self) -> Key {
        self.salt.key("directory")
    }

    /// A part of an object that a refresh found changed. The first step of `path` is the attribute.
    pub(crate) fn drifted<'a>(
        salt: Salt,
        instance: &ResourceInstance,
        path: impl IntoIterator<Item = &'a Name>,
    ) -> Key {
        let object = salt.key("drifted").child(&instance.to_string());
        path.into_iter().fold(object, |key, name| key.child(name))
    }

    /// An instance that an apply was to create, and did not.
    pub(crate) fn not_created(salt: Salt, instance: &ResourceInstance) -> Key {
        salt.key("not created").child(&instance.to_string())
    }
}
