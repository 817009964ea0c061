//! Users, tokens and cookies.

use crate::support::{ADA, BOB, Data, PASSWORD};
use serde_json::json;
use std::fs::{self, File};

#[test]
fn the_commands_manage_accounts_while_the_server_runs() {
    let data = Data::with(&[ADA]);
    let server = data.serve(&[]);
    assert!(data.fail(&["user", "add", "ADA@example.com"], "other\n").contains("has an account already"));
    assert!(data.fail(&["user", "add", BOB], "").contains("password is empty"));
    assert!(data.fail(&["user", "add", "bob"], PASSWORD).contains("not an email address"));
    assert!(data.fail(&["user", "remove", BOB], "").contains("has no account"));
    assert!(data.fail(&["serve", "--port", &server.port.to_string()], "").contains("Choose another --port"));
    data.succeed(&["user", "add", BOB, "--name", "Bob B."], PASSWORD);
    assert_eq!(data.succeed(&["user", "list"], ""), format!("{ADA}\tada\n{BOB}\tBob B.\n"));
    let reply = server.log_in(" Bob@Example.com", PASSWORD).ok();
    assert_eq!((&reply["email"], &reply["name"]), (&json!(BOB), &json!("Bob B.")));

    let (ada, bob) = (server.user(ADA), server.user(BOB));
    data.succeed(&["user", "change", ADA], "new password\n");
    assert_eq!([ada.get("/session").status, server.log_in(ADA, PASSWORD).status], [401, 401]);
    assert_eq!([bob.get("/session").status, server.log_in(ADA, "new password").status], [200, 200]);

    bob.begin("Bob's own");
    data.succeed(&["user", "remove", BOB], "");
    data.succeed(&["user", "add", BOB], PASSWORD);
    assert_eq!(bob.get("/session").status, 401);
    assert!(server.user(BOB).titles("").is_empty());
}

#[test]
fn a_token_survives_a_restart_and_a_revoked_one_stays_revoked() {
    let data = Data::with(&[ADA]);
    let server = data.serve(&[]);
    let (kept, revoked) = (server.token(ADA), server.token(ADA));
    server.bearer(&revoked).post("/ext/auth/logout", json!({})).ok();
    assert_eq!(server.bearer(&revoked).get("/ext/settings").status, 401);
    drop(server);

    let server = data.serve(&[]);
    assert_eq!(server.bearer(&kept).post("/ext/auth/verify", json!({})).ok(), json!({"valid": true, "email": ADA}));
    let (unsigned, _) = kept.rsplit_once('.').unwrap();
    let foreign = Data::with(&[ADA]).serve(&[]).token(ADA);
    for bad in [revoked, format!("{unsigned}."), foreign, String::new()] {
        server.bearer(&bad).post("/ext/auth/verify", json!({})).assert_refused(401, "Sign in again");
    }
    // Only the relay's socket takes a token in its address.
    assert_eq!(server.stranger().get(&format!("/ext/settings?token={kept}")).status, 401);
}

#[test]
fn cookies_sign_in_the_web_app_and_a_change_needs_the_csrf_token() {
    let data = Data::with(&[ADA]);
    let server = data.serve(&[]);
    let log_in = || server.stranger().post("/login", json!({"email": ADA, "password": PASSWORD, "remember": true}));
    let reply = log_in();
    let cookies = reply.headers("set-cookie");
    assert!(cookies.len() == 2 && cookies.iter().all(|cookie| cookie.contains("; HttpOnly; SameSite=Strict")));
    assert!(!cookies[0].contains("Max-Age") && cookies[1].ends_with("Max-Age=2592000"));
    let browsers = [0, 1].map(|at| server.stranger().with("Cookie", cookies[at].split(';').next().unwrap()));
    let another_session = log_in().text("csrf_token");
    for browser in &browsers {
        let csrf = browser.get("/session").text("csrf_token");
        assert_eq!(reply.body["csrf_token"], csrf);
        for forger in [browser.clone(), browser.with("X-CSRF-Token", &another_session)] {
            forger.post("/ext/conversations", json!({})).assert_refused(403, "X-CSRF-Token");
        }
        let own = browser.with("X-CSRF-Token", &csrf).with("Origin", &format!("http://127.0.0.1:{}", server.port));
        own.begin("From the web");
        assert_eq!(browser.with("Authorization", "Bearer bad").get("/session").status, 401);
    }
    assert_eq!(browsers[0].titles("").len(), 2);

    let out = browsers[0].with("X-CSRF-Token", reply.body["csrf_token"].as_str().unwrap()).post("/logout", json!({}));
    assert_eq!(out.headers("set-cookie").iter().filter(|cookie| cookie.ends_with("Max-Age=0")).count(), 2);
    assert_eq!(browsers.map(|browser| browser.get("/session").status), [401, 401]);
}

#[test]
fn the_disk_has_an_argon2_hash_and_the_log_has_no_password_or_token() {
    let data = Data::with(&[ADA]);
    let log = data.path().join("log");
    let server = data.serve_with_log(&["--verbose"], File::create(&log).unwrap().into());
    let token = server.token(ADA);
    server.bearer(&token).get("/ext/settings").ok();
    assert_ne!(server.stranger().get(&format!("/v1/ws?token={token}")).status, 401);
    drop(server);
    assert!(fs::read_to_string(log).unwrap().contains("/v1/ws"));
    let files = fs::read_dir(data.path()).unwrap().flat_map(|file| fs::read(file.unwrap().path()).unwrap());
    let written = String::from_utf8_lossy(&files.collect::<Vec<_>>()).into_owned();
    assert!(written.contains("$argon2id$") && !written.contains(PASSWORD) && !written.contains(&token));
}
