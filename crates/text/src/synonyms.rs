//! Words that websites and people use for the same thing.

const GROUPS: &[&str] = &[
    "login signin logon account iniciar entrar anmelden connexion ログ 登录",
    "register signup join enroll registrarse registrieren inscrire cadastre 登録 注册",
    "logout signout abmelden deconnexion",
    "search find lookup query buscar busca suche rechercher 検索 搜索",
    "cart basket bag trolley carrito warenkorb panier",
    "buy purchase order checkout shop store comprar kaufen acheter",
    "price cost pricing fee plans precio preis prix",
    "help support faq assistance ayuda hilfe aide",
    "contact feedback reach touch contacto kontakt",
    "settings preferences options configure ajustes einstellungen parametres",
    "delete remove trash discard erase destroy bin",
    "edit change modify update rename pencil",
    "add new create plus compose",
    "close dismiss cancel",
    "next forward continue older",
    "previous back prev newer earlier",
    "home homepage main front start",
    "subscribe newsletter subscription",
    "email mail envelope inbox",
    "jobs careers hiring vacancies employment work",
    "privacy data cookies tracking",
    "terms conditions legal rules agreement",
    "about company who",
    "download install export",
    "photo picture image gallery",
    "video watch clip play",
    "audio listen podcast radio",
    "comment discussion reply talk",
    "share tweet post",
    "favourite favorite bookmark star save like",
    "language translate locale",
    "advertise ads advertising sponsor",
    "phone telephone mobile call",
    "weather forecast",
    "tag label",
    "bill expense",
];

/// The other words of each group that `word` is in.
pub fn of(word: &str) -> impl Iterator<Item = &'static str> {
    let singular = word.strip_suffix('s').unwrap_or(word);
    let has_it = move |group: &str| group.split(' ').any(|member| member == word || member == singular);
    // Searching a group is much quicker than splitting it.
    let groups = GROUPS.iter().filter(move |group| group.contains(singular) && has_it(group));
    groups.flat_map(|group| group.split(' ')).filter(move |member| *member != word)
}
