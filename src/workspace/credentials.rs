//! Classifies credential files by path. Credential files are never indexed, displayed or stored in
//! a diff. All patterns are in lower case.

/// The exact names of credential files.
const FILE_NAMES: &[&str] = &[
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    "pgpass.conf",
    ".pg_service.conf",
    ".my.cnf",
    ".mylogin.cnf",
    ".htpasswd",
    ".git-credentials",
    ".dockercfg",
    ".dockerconfigjson",
    ".vault-token",
    ".vault_pass",
    ".vault-pass",
    ".s3cfg",
    ".boto",
    ".terraformrc",
    "terraform.rc",
    ".secret",
    ".secrets",
    ".credentials",
    ".authinfo",
    ".databrickscfg",
    "rclone.conf",
    "credentials",
    "kubeconfig",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "id_ecdsa_sk",
    "id_ed25519_sk",
];
/// Names that also match with a qualifier: `.env.local`, `.env-prod`, `.env_local`.
const QUALIFIED_NAMES: &[&str] = &[".env", ".envrc", ".dev.vars", ".secrets"];
const NAME_SUFFIXES: &[&str] = &[
    ".env",
    ".pem",
    ".key",
    ".p8",
    ".p12",
    ".pfx",
    ".ppk",
    ".jks",
    ".keystore",
    ".kdbx",
    ".keytab",
    ".tfvars",
    ".tfvars.json",
    ".tfstate",
    ".kubeconfig",
];
const PATH_SUFFIXES: &[&str] = &[".docker/config.json", ".config/gh/hosts.yml"];
/// Directories in which every file is a credential file.
const DIRECTORIES: &[&str] = &[".ssh", ".aws", ".gnupg", ".kube", ".secrets"];
/// Extensions that a backup or a local copy adds to a file name.
const COPY_EXTENSIONS: &[&str] = &["bak", "backup", "old", "orig", "save", "swp", "tmp", "local"];

/// Words that mark a data file as a credential file. `secrets.py` is source code.
const DATA_WORDS: &[&str] = &[
    "secret",
    "secrets",
    "credentials",
    "creds",
    "kubeconfig",
    "accesskeys",
    "apikeys",
    "serviceaccountkey",
    "adminsdk",
];
const DATA_EXTENSIONS: &[&str] =
    &["json", "yaml", "yml", "toml", "ini", "properties", "csv", "conf", "cfg"];
/// Stems of Google Cloud key files. In YAML, the same stems name a Kubernetes manifest.
const JSON_STEMS: &[&str] = &["service-account", "service_account", "serviceaccount"];
/// Words that indicate, in a data file's name, that the file only describes secrets.
const METADATA_WORDS: &[&str] = &[
    "schema", "scan", "scanner", "scanning", "detect", "baseline", "policy", "manager", "provider",
    "external", "sealed", "crd",
];
/// Directories whose data files are treated as source code, regardless of file name.
const SOURCE_DIRECTORIES: &[&str] = &["workflows", "templates", "schemas", "locales", "i18n"];

/// Directories that store one secret per plain text file, following the Docker Compose convention.
const SECRET_DIRECTORIES: &[&str] = &["secret", "secrets"];
/// Stems of the plain text files that any source directory may contain.
const PROJECT_FILE_STEMS: &[&str] = &[
    "readme",
    "license",
    "makefile",
    "dockerfile",
    "build",
    "owners",
    "codeowners",
    "cmakelists",
    "requirements",
];

/// Name segments that mark a template, such as `.env.example`, which contains no real value.
const TEMPLATE_SEGMENTS: &[&str] = &["example", "sample", "template", "dist", "schema"];
const DECLARATION_SUFFIXES: &[&str] = &[".d.ts", ".d.mts", ".d.cts", ".md"];

/// Returns whether `path`, relative to the root, names a file that contains credentials.
pub fn is_credential_file(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let (directory, name) = path.rsplit_once('/').unwrap_or(("", &path));
    if !matches_credential_pattern(&path, directory, strip_copy_suffixes(name)) {
        return false;
    }
    let is_template = name.split('.').skip(1).any(|segment| TEMPLATE_SEGMENTS.contains(&segment));
    !is_template && !has_suffix(DECLARATION_SUFFIXES, name)
}

/// Returns whether the file `name` in `directory`, with the full `path`, matches a pattern table.
fn matches_credential_pattern(path: &str, directory: &str, name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    FILE_NAMES.contains(&name)
        || name.starts_with('.') && is_qualified_name(name)
        || has_suffix(NAME_SUFFIXES, name)
        || has_suffix(PATH_SUFFIXES, path)
        || directory.split('/').any(|segment| DIRECTORIES.contains(&segment))
        || DATA_EXTENSIONS.contains(&extension) && is_credential_data(directory, stem, extension)
        || matches!(extension, "" | "txt") && is_plain_text_secret(directory, stem)
}

/// Returns whether `name` is one of `QUALIFIED_NAMES`, with or without a qualifier.
fn is_qualified_name(name: &str) -> bool {
    let mut qualifiers = QUALIFIED_NAMES.iter().filter_map(|prefix| name.strip_prefix(prefix));
    qualifiers.any(|qualifier| qualifier.is_empty() || qualifier.starts_with(['.', '-', '_']))
}

/// Returns whether the `stem` of a data file in `directory` indicates that it stores secrets.
fn is_credential_data(directory: &str, stem: &str, extension: &str) -> bool {
    let words = stem.split(['.', '-', '_', ' ']);
    let is_match = words.clone().any(|word| DATA_WORDS.contains(&word))
        || extension == "json" && JSON_STEMS.iter().any(|pattern| stem.contains(pattern));
    is_match
        && !words.clone().any(|word| METADATA_WORDS.contains(&word))
        && !directory.split('/').any(|segment| SOURCE_DIRECTORIES.contains(&segment))
}

/// Returns whether the plain text file `stem` is a secret because of its parent `directory`.
fn is_plain_text_secret(directory: &str, stem: &str) -> bool {
    let parent = directory.rsplit('/').next().unwrap_or_default();
    SECRET_DIRECTORIES.contains(&parent) && !PROJECT_FILE_STEMS.contains(&stem)
}

/// Returns `name` without backup suffixes: `a.tfstate` for `a.tfstate.1699999999.backup~`.
fn strip_copy_suffixes(name: &str) -> &str {
    let mut name = name.trim_end_matches('~');
    while let Some((stem, extension)) = name.rsplit_once('.')
        && (COPY_EXTENSIONS.contains(&extension) || extension.parse::<u64>().is_ok())
    {
        name = stem;
    }
    name
}

fn has_suffix(suffixes: &[&str], text: &str) -> bool {
    suffixes.iter().any(|suffix| text.ends_with(suffix))
}

#[cfg(test)]
mod tests {
    use super::is_credential_file;

    const CREDENTIAL_PATHS: &str = ".env a/.ENV.local prod.env .env-prod .env_local .env~ \
        .envrc.local prod.env.bak .secrets .my.cnf .pg_service.conf .terraformrc id_rsa.old \
        terraform.tfstate.1699999999.backup tls/server.key .aws/config secrets.yml secret-prod.yaml \
        prod.secrets.yaml app-secrets.yml gcp-credentials.json kubeconfig.yaml service-account.json \
        client_secret_12.apps.json secrets/db_password.txt deploy/secrets/api_token \
        admin_accessKeys.csv .docker/config.json .streamlit/secrets.toml .dev.vars.staging";
    const SOURCE_PATHS: &str = ".env.example src/secrets.py src/credentials.rs id_rsa.pub env.ts \
        secretary.json .github/workflows/secret-scan.yml .github/workflows/rotate-secrets.yml \
        chart/templates/service-account.yaml chart/templates/secret.yaml k8s/service-account.yaml \
        schemas/credentials.schema.json src/.env.d.ts .environment.ts secrets/README.md \
        packages/secrets/package.json secrets/Makefile secrets/mod.rs docs/passwords.txt \
        locales/en/credentials.json external-secrets.yaml";

    #[test]
    fn credential_paths_are_detected() {
        for path in CREDENTIAL_PATHS.split(' ') {
            assert!(is_credential_file(path), "{path}");
        }
    }

    #[test]
    fn templates_and_source_files_are_not_credential_files() {
        for path in SOURCE_PATHS.split(' ') {
            assert!(!is_credential_file(path), "{path}");
        }
    }
}
