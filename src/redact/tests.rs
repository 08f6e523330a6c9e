//! Tests of redaction and masking, driven by tables of secrets and of ordinary text.

use super::*;

/// Pairs of a template for [`fill_template`] and its secret. The secret is split into fragments so
/// that secret scanners do not flag this file.
const SECRET_CASES: &[(&str, &[&str])] = &[
    ("remote: § denied", &["ghp", "_", TOKEN_BODY]),
    ("x\\n§", &["github", "_pat_11AB_", TOKEN_BODY]),
    ("\x1b[31m§\x1b[0m", &["sk", "-ant-api03-", TOKEN_BODY]),
    ("(§)", &["sk", "-", TOKEN_BODY]),
    ("cut short: §", &["ghp", "_a1B2c3D4e5"]),
    ("id §,", &["AK", "IA", "Q7RZ2M4XW9TB5KLD"]),
    ("§", &["xox", "b-2048-4096-", TOKEN_BODY]),
    ("§", &["AI", "zaSy", TOKEN_BODY]),
    ("got § back", &["ey", "JhbGciOiJIUzI1NiJ9.", "ey", "JzdWIiOiIxIn0.", TOKEN_BODY]),
    ("https://§", &["hooks.slack", ".com/services/T01/B02/", TOKEN_BODY]),
    ("postgres://app:§@db:5432/shop", &["p@ss", "w0rd"]),
    ("redis://:§@cache", &["a/b", "#c"]),
    ("smtp://me@example.com:§@mail", &["plain"]),
    ("https://§@example.com/a.git", &[TOKEN_BODY]),
    ("GET /a?access_token=§&page=2", &[TOKEN_BODY]),
    ("Server=db;Password=§;Port=1", &["plain"]),
    ("DB_PASSWORD=§ make", &["super", "secret"]),
    ("export API_TOKEN=§", &["plain", "words"]),
    ("+STRIPE_KEY=§\r\n", &[TOKEN_BODY]),
    ("AWS_SECRET_ACCESS_KEY = §", &["wJ4l/", TOKEN_BODY]),
    ("DB_PASS=§", &["Xk9(2", "m&Q;z"]),
    ("API_KEY_PROD=§", &[TOKEN_BODY]),
    ("//example.com/:_authToken=§", &[TOKEN_BODY]),
    ("login failed, password=§ user=me", &["plain"]),
    ("db:\n  password: §\n  port: 1", &["correct horse ", "battery"]),
    ("  password: §\n", &["my_secret", "_password"]),
    ("db.password=§", &["open.", "sesame"]),
    ("aws_secret_access_key=§", &["wJalrXUtnFEMI/", "KMDENG/bPxRfiCY"]),
    ("token = §", &["abcdefghijkl", "mnopqrstuvwx"]),
    ("error: password=§, user=me", &["plain"]),
    ("github_token=\"§\"", &["plain", "ly"]),
    ("use password: § for staging", &["plain"]),
    ("the API key is §", &[TOKEN_BODY]),
    ("app:§@tcp(db:3306)/shop", &["plain"]),
    ("-password = §", &["hunter", "2"]),
    (r#"{"apiKey": "§", "n": 1}"#, &["two \\\" ", "wörds"]),
    (r#"{\"client_secret\":\"§\"}"#, &[TOKEN_BODY]),
    (r#"{"code": "secret = b\"§\"", "n": 1}"#, &["plain"]),
    (r#"{"password": "§"#, &["cut sh"]),
    ("env['SECRET_KEY'] = b'§'", &["plain"]),
    ("const API_KEY: &str = \"§\";", &["plain"]),
    ("assert password == '§'", &["hunter", "2"]),
    ("<password>§</password>", &["plain"]),
    ("curl -H 'Authorization: Bearer §' x", &["plain"]),
    (r#"{"Authorization": "Basic §"}"#, &["dXNlcjpw", "YXNz"]),
    ("sent Bearer § twice", &[TOKEN_BODY]),
    ("X-Api-Key: §", &[TOKEN_BODY]),
    ("Cookie: §\nHost: x", &["a=1; session=", TOKEN_BODY]),
    ("deploy --password § --fast", &["plain"]),
    ("deploy --token '§'", &["two ", "words"]),
    ("['deploy', '--api-key', '§']", &["plain"]),
    ("curl -u me:§ x", &["plain"]),
    ("mysql -u root -p§ shop", &["plain"]),
    ("docker login -u me -p §", &["plain"]),
    ("the password is § for now", &["hunter", "2"]),
    ("aws configure set aws_secret_access_key § && pytest", &[TOKEN_BODY]),
    ("npm config set //packages.example.com/:_authToken §", &[TOKEN_BODY]),
    ("twine upload -u __token__ -p § dist/a.whl", &["plain"]),
    ("tool login -u me -p §", &["plain"]),
    ("curl -su me:§ https://x.test", &["plain"]),
    ("terraform apply -var db_password=§", &[TOKEN_BODY]),
    ("ENV DB_PASSWORD §", &["plain"]),
    ("env:\n  - name: DB_PASSWORD\n    value: §\n", &["plain"]),
    (r#"{"name": "API_TOKEN", "value": "§"}"#, &[TOKEN_BODY]),
    ("\"password\":\n  \"§\"", &["plain"]),
    ("password: |\n  §\n", &[TOKEN_BODY]),
    ("define('DB_PASSWORD', '§');", &["plain"]),
    ("os.getenv(\"DB_PASSWORD\", \"§\")", &["plain"]),
    ("**Password:** §", &["plain"]),
    ("**API key**: `§`", &[TOKEN_BODY]),
    ("the staging password is: §", &["hunter", "2"]),
    ("API_KEYS=§", &[TOKEN_BODY]),
    ("«\n§\n»\nafter", &[KEY_LINE, "\n", KEY_LINE, "\nAb1="]),
    ("«\n§\n»", &["short"]),
    ("-«\n-§»", &[KEY_LINE, "\n-", KEY_LINE, "\n-Ab1=\n-"]),
    ("«\nProc-Type: 4,ENCRYPTED\n\n§\n»", &[KEY_LINE]),
    ("cut: «\n§", &[KEY_LINE, "\nAb1"]),
    ("§\n»", &[KEY_LINE, "\nAb1="]),
    ("\"«\\§»\"", &["n", KEY_LINE, "\\nAb1=\\n"]),
];
const TOKEN_BODY: &str = "q7Rz2M4xW9tB5kLd0Vn8Hc3Jf6Gs1YpAe4Ui";
const KEY_LINE: &str = "Zq7Rz2M4xW9tB5kLd0Vn8Hc3Jf6Gs1Yp/e4UiZq7Rz2M4xW9tB5kLd0Vn8Hc3J+6";

/// Lines that resemble secrets but contain no secret.
const ORDINARY_TEXT: &str = r#"commit 3f2a9c1d5e7b8a604c1d2e3f4a5b6c7d8e9f0a1b
cache_key = "3f2a9c1d5e7b8a604c1d2e3f4a5b6c7d8e9f0a1b"
token = next(tokens)
password: str
def login(user: str, password: SecretStr, token: Optional[str] = None):
self.secret_key = secret_key
connect(password=password, token=self.token, api_key=key)
password = os.environ["DB_PASSWORD"]
SECRET_KEY = settings.SECRET_KEY
let token: Token = lexer.next_token()?;
const { password } = body; const secret = config;
    password: string;
def read(self, name, pwd=None):
let sink = |token: &Token| { colon2_token: node.colon2_token,
previousItemToken = tokenAfterItem
const META_KEY: &str = "protocol/serverInfo"; HEX_PAT = "[0-9A-Fa-f]{1,4}"
arguments += ["--password", password]
if token == "(" or token == other:
max_tokens=4096 token_count: 12 PWD=/home/me bypass=everything
TOKEN=$GITHUB_TOKEN PASSWORD=${PASSWORD} token: ${{ secrets.TOKEN }}
password = input("Password: ")
SyntaxError: Unexpected token: punctuation
invalid password: needs more digits
FAILED tests/test_auth.py::test_password - KeyError: 'token'
--- PASS: TestSomethingLong (0.00s)
src/token.rs:12:5: use token::Kind;
http://localhost:3000/@vite/client ssh://git@example.com:22/a.git
postgres://app:${PASSWORD}@db https://example.com/a?to=me@example.com
hf_hub_download npm_config_user_agent task-runner-for-everything AsiaPacificRegionMap
docker run -u 1000:1000 -p 80:80 app --password-stdin --token-file x
the bearer token and basic authentication
Password: validation fails for unicode names
SECRET_KEY: Django refuses to start without it
Set-Cookie: SameSite=None needs Secure; fix it in middleware.py
Reset password: users get a blank page after submit
password: fails on unicode names
**Password:** validation fails
The --token parameter overrides the env var
the password argon2id hash is slow
Fix login then run mkdir -p build/out
cargo test login -p auth
docker login && mkdir -p build/out
second pass: resolve-imports
git checkout sk-1234-fix-the-login-redirect-loop-on-safari
set DB_PASSWORD before running
fields = ("password", "email"); form.get("password", "")
+MAX_TOKEN = 100000
-pad_token = "<|pad|>x"
if line == "-----BEGIN PRIVATE KEY-----" || line == "-----END PRIVATE KEY-----" {"#;

/// Replaces `§` in `template` with `secret`, and `«` and `»` with the boundaries of a private key.
fn fill_template(template: &str, secret: &str) -> String {
    let format_boundary = |word| format!("-----{word} RSA PRIVATE {}-----", "KEY");
    template
        .replace('«', &format_boundary("BEGIN"))
        .replace('»', &format_boundary("END"))
        .replace('§', secret)
}

#[test]
fn redaction_replaces_only_the_secret() {
    let mut failures = Vec::new();
    for (template, parts) in SECRET_CASES {
        let text = fill_template(template, &parts.concat());
        let expected = fill_template(template, PLACEHOLDER);
        if redact_secrets(&text) != expected || redact_secrets(&expected) != expected {
            failures.push(format!(
                "{text:?} became {:?}, then {:?}",
                redact_secrets(&text),
                redact_secrets(&expected)
            ));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn redaction_is_case_insensitive() {
    for convert_case in [str::to_lowercase, str::to_uppercase] {
        let leaks: Vec<_> = SECRET_CASES
            .iter()
            .filter(|(_, parts)| parts.contains(&TOKEN_BODY) || parts.contains(&KEY_LINE))
            .map(|(template, parts)| {
                redact_secrets(&convert_case(&fill_template(template, &parts.concat())))
                    .to_lowercase()
            })
            .filter(|redacted| redacted.contains(&TOKEN_BODY[..12].to_lowercase()))
            .collect();
        assert!(leaks.is_empty(), "{leaks:#?}");
    }
}

#[test]
fn key_body_without_pem_boundaries_is_redacted() {
    assert_eq!(
        redact_secrets(&format!("@@ -3 +3 @@\n-{KEY_LINE}\n+{KEY_LINE}\n")),
        "@@ -3 +3 @@\n-[redacted]\n"
    );
}

#[test]
fn redaction_leaves_ordinary_text_unchanged() {
    let changed: Vec<_> = ORDINARY_TEXT
        .lines()
        .map(redact_secrets)
        .filter(|line| matches!(line, Cow::Owned(_)))
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn argument_redaction_replaces_values_that_contain_spaces() {
    for (words, expected) in [
        ("db|--password|two words|-v", "db|--password|§|-v"),
        ("env|DB_PASSWORD=two words|make", "env|DB_PASSWORD=§|make"),
        ("sh|-c|PASSWORD=plain make test", "sh|-c|PASSWORD=§ make test"),
        (
            "curl|--user=me:plain|-H|Authorization: token plain",
            "curl|--user=me:§|-H|Authorization: token §",
        ),
        (
            "pytest|-k|password|tests/test_oauth2.py|-p|x",
            "pytest|-k|password|tests/test_oauth2.py|-p|x",
        ),
    ] {
        let words: Vec<_> = words.split('|').map(String::from).collect();
        let redacted = redact_arguments(&words);
        assert_eq!(redacted.join("|"), fill_template(expected, PLACEHOLDER));
        assert_eq!(redact_arguments(&redacted), redacted);
    }
}

#[test]
fn redaction_is_idempotent_on_random_text() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut texts: Vec<_> =
        SECRET_CASES.iter().map(|(text, parts)| fill_template(text, &parts.concat())).collect();
    texts.extend(ORDINARY_TEXT.lines().chain(["é数", "\"", "\\", "\n", " "]).map(String::from));
    for _ in 0..3000 {
        let mut choose_fragment = || {
            let text = &texts[rng.usize(..texts.len())];
            let split = text.floor_char_boundary(rng.usize(..=text.len()));
            [&text[..split], &text[split..], text][rng.usize(..3)]
        };
        let text = [choose_fragment(), choose_fragment(), choose_fragment()].concat();
        let redacted = redact_secrets(&text);
        assert_eq!(redact_secrets(&redacted), redacted, "{text:?}");
    }
}

#[test]
fn masking_replaces_each_secret_and_keeps_line_numbers() {
    let cases: &[(&str, &[&str])] = &[
        ("KEY = '§'", &["sk", "_live_", TOKEN_BODY]),
        ("x\\n§\\n", &["ghp", "_", TOKEN_BODY]),
        ("\x1b[31m§\x1b[0m", &["sk", "-", TOKEN_BODY]),
        ("id: §", &["AK", "IA", "Q7RZ2M4XW9TB5KLD"]),
        ("§", &["ey", "JhbGciOiJIUzI1NiJ9.", "ey", "JzdWIiOiIxIn0.", TOKEN_BODY]),
        ("'postgres://app:§@db/shop'", &["hunter", "2"]),
        ("«\n§\n§\n»\nafter", &[KEY_LINE]),
        ("«\nProc-Type: 4,ENCRYPTED\n\n§\n»", &[KEY_LINE]),
        ("«\n§\n§\n", &[KEY_LINE]),
        ("§\n§\n»", &[KEY_LINE]),
        ("\"«\\n§\\n§\\n»\\n\"", &[KEY_LINE]),
        ("pem.append(\"«\");\npem.append(\"§\");\npem.append(\"»\");", &[KEY_LINE]),
        ("# «\n# §\n# »", &[KEY_LINE]),
    ];
    for (template, parts) in cases {
        let text = fill_template(template, &parts.concat());
        let expected = fill_template(template, PLACEHOLDER);
        assert_eq!(mask_secrets(&text), expected);
        assert_eq!(mask_secrets(&expected), expected);
    }
    let key = fill_template("«\n§\nAb1=\n»", KEY_LINE);
    assert_eq!(mask_secrets(&key), fill_template("«\n§\n§\n»", PLACEHOLDER));
}

#[test]
fn masking_leaves_ordinary_code_unchanged() {
    let source = r#"password = "literal"; sg.authorizeSecurityGroupIngress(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)
asiapacificsoutheast1 sk_test_case_1 ghp_xxxxxxxxxxxxxxxxxxxx
redis://username:password@127.0.0.1 "%s://%s:%s@%s" ^\w+://([^:]+):([^@]+)@
"http://host:80\nme@example.com" "http://foo:bar@baz@example.com" f"https://a:b{index}@c"
strip("«").generatePrivateKeyFromEncodedString("»")
-----BEGIN CERTIFICATE-----
§
§
-----END CERTIFICATE-----"#;
    for text in [ORDINARY_TEXT, &fill_template(source, KEY_LINE)] {
        assert_eq!(mask_secrets(text), text);
    }
}

#[test]
fn masking_preserves_json_syntax_and_line_count() {
    let mut rng = fastrand::Rng::with_seed(9);
    let mut fragments: Vec<_> =
        SECRET_CASES.iter().map(|(text, parts)| fill_template(text, &parts.concat())).collect();
    fragments.extend(
        ["\n", "\\", "\"", "\x1b", "\r", "é", "pm_", "k_live_", TOKEN_BODY].map(String::from),
    );
    for _ in 0..3000 {
        let text: String =
            (0..4).map(|_| fragments[rng.usize(..fragments.len())].as_str()).collect();
        assert_eq!(
            mask_secrets(&text).matches('\n').count(),
            text.matches('\n').count(),
            "{text:?}"
        );
        let json = serde_json::to_string(&[&text, &text]).unwrap();
        assert!(serde_json::from_str::<[String; 2]>(&mask_secrets(&json)).is_ok(), "{json}");
    }
}
