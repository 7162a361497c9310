//! The kinds of finding. Their names are part of the public contract, and each has a section in `docs/codes.md`.

macro_rules! codes {
    ($($variant:ident => $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

codes! {
    BackendInModule => "backend-in-module",
    CommittedSecret => "committed-secret",
    DeclaredLater => "declared-later",
    DependencyCycle => "dependency-cycle",
    Deprecated => "deprecated",
    DuplicateDeclaration => "duplicate-declaration",
    DuplicateKey => "duplicate-key",
    EditedFile => "edited-file",
    EngineDependent => "engine-dependent",
    EngineMismatch => "engine-mismatch",
    EngineValidate => "engine-validate",
    EphemeralValue => "ephemeral-value",
    FailedCondition => "failed-condition",
    FailedValidation => "failed-validation",
    ForeignFile => "foreign-file",
    IgnoredFile => "ignored-file",
    IncludeConflict => "include-conflict",
    IncludeCycle => "include-cycle",
    InstanceKey => "instance-key",
    InvalidBlock => "invalid-block",
    InvalidFunctionCall => "invalid-function-call",
    InvalidIndex => "invalid-index",
    InvalidInput => "invalid-input",
    InvalidManifest => "invalid-manifest",
    InvalidOverride => "invalid-override",
    InvalidReference => "invalid-reference",
    InvalidSchema => "invalid-schema",
    InvalidType => "invalid-type",
    InvalidValue => "invalid-value",
    LateBlock => "late-block",
    LegacySyntax => "legacy-syntax",
    LimitExceeded => "limit-exceeded",
    MissingArgument => "missing-argument",
    MissingFile => "missing-file",
    MissingTemplateVariable => "missing-template-variable",
    MissingValue => "missing-value",
    NameCollision => "name-collision",
    NeverConverges => "never-converges",
    NotFetched => "not-fetched",
    OutsideProject => "outside-project",
    ProviderConflict => "provider-conflict",
    ReadOnlyAttribute => "read-only-attribute",
    ReservedName => "reserved-name",
    SensitiveOutput => "sensitive-output",
    SharedName => "shared-name",
    SharedState => "shared-state",
    StaleBlueprint => "stale-blueprint",
    StillDeclared => "still-declared",
    SubnetRange => "subnet-range",
    Syntax => "syntax",
    UndeclaredReference => "undeclared-reference",
    UnknownArgument => "unknown-argument",
    UnknownAttribute => "unknown-attribute",
    UnknownFunction => "unknown-function",
    UnknownModule => "unknown-module",
    UnknownRecipe => "unknown-recipe",
    UnknownType => "unknown-type",
    UnknownUntilApply => "unknown-until-apply",
    UnreadableFile => "unreadable-file",
    UnusedValue => "unused-value",
    WrongArity => "wrong-arity",
}

impl Code {
    /// Whether `# assemble:ignore` may silence it. It may not where no right
    /// blueprint could be written, or where files or state are at stake.
    pub fn can_be_ignored(self) -> bool {
        use Code::*;
        !matches!(
            self,
            BackendInModule
                | EditedFile
                | ForeignFile
                | IncludeCycle
                | InvalidInput
                | InvalidManifest
                | LimitExceeded
                | NameCollision
                | NotFetched
                | OutsideProject
                | ReservedName
                | SharedState
                | StaleBlueprint
                | Syntax
                | UnknownModule
                | UnknownRecipe
                | UnreadableFile
        )
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
