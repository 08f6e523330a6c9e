//! Tests of the comments that suppress a finding.

use super::{LAYERS_CONFIG, create_shop_repo, list_findings};

#[test]
fn comment_with_reason_suppresses_one_finding() {
    let repo = create_shop_repo(&format!("{LAYERS_CONFIG}name = 'tiers'\nindirect = false"));
    for (text, expected_count) in [
        ("from shop.web import forms  # taskpack-ignore layers: old\n", 0),
        ("# taskpack-ignore tiers: old\nfrom shop.web import (\n    forms,\n)\n", 0),
        ("# taskpack-ignore layers: old\nimport shop.web.forms\nimport shop.web.views\n", 1),
        ("from shop.web import forms  # taskpack-ignore layers\n", 1),
        ("from shop.web import forms  # taskpack-ignore cycle: old\n", 1),
    ] {
        repo.write_file("shop/db/direct.py", text);
        assert_eq!(list_findings(&repo.run_json(&["scan"])).len(), expected_count, "{text}");
    }
}
