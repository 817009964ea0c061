//! What a control's words say that it does, in English, Spanish, German, French and Japanese.
//!
//! A page can mislabel its buttons, so this is a best effort. Phrases are written as [`words::fold`] leaves them.

use protocol::Risk;
use text::words;

const RISKY: &[(Risk, &str)] = &[
    (
        Risk::Pay,
        "pay,buy,purchase,payment,place order,place your order,place my order,order now,confirm order,complete order,\
         submit order,checkout,check out now,book now,confirm booking,reserve now,donate,transfer,withdraw,subscribe,\
         upgrade,place bid,pagar,pago,comprar,compra,realizar pedido,confirmar pedido,tramitar pedido,donar,transferir,\
         suscribirse,reservar,bezahlen,zahlen,kaufen,bestellen,zahlungspflichtig,kostenpflichtig,bestellung abschicken,\
         bestellung aufgeben,buchen,spenden,uberweisen,abonnieren,payer,paiement,acheter,commander,passer la commande,\
         valider la commande,reserver,faire un don,virement,abonner,購入,支払,注文,決済,送金,振込,寄付,予約する,買う",
    ),
    (
        Risk::Delete,
        "delete,remove,erase,destroy,discard,trash,wipe,purge,deactivate,unsubscribe,revoke,close account,\
         close my account,cancel order,cancel subscription,cancel booking,eliminar,borrar,suprimir,quitar,descartar,\
         loschen,entfernen,verwerfen,kundigen,supprimer,effacer,retirer,resilier,削除,消去,退会,解約,破棄",
    ),
    (
        Risk::Grant,
        "grant,authorize,authorise,allow,approve,give access,invite,make admin,make public,install,autorizar,permitir,\
         conceder,aprobar,invitar,erlauben,zulassen,gewahren,autorisieren,genehmigen,freigeben,einladen,autoriser,\
         accorder,approuver,inviter,許可,承認,付与,招待",
    ),
    (
        Risk::Publish,
        "publish,post,tweet,retweet,repost,share,comment,go live,deploy,merge,publicar,compartir,comentar,\
         veroffentlichen,posten,teilen,kommentieren,publier,partager,commenter,投稿,公開,共有,シェア",
    ),
    (
        Risk::Send,
        "send,resend,reply,enviar,responder,mandar,senden,absenden,abschicken,versenden,antworten,envoyer,repondre,\
         送信,送る,返信",
    ),
];
/// Words that take their meaning from the question around them.
const ASSENT: &str = "ok,okay,yes,confirm,continue,proceed,submit,accept,agree,si,confirmar,continuar,aceptar,ja,\
    bestatigen,weiter,fortfahren,oui,confirmer,continuer,valider,はい,確認,確定,続行,実行";
const HARMLESS: &str = "search,filter,filters,sort,preview,add to cart,add to basket,add to bag,buscar,filtrar,filtro,\
    filtros,anadir al carrito,suchen,suche,filtern,in den warenkorb,rechercher,filtrer,filtre,filtres,ajouter au panier,\
    検索,絞り込,カートに";
const FILTERS: &str = "filter,filters,filtro,filtros,filtre,filtres,フィルタ";
const COOKIES: &str = "cookie,cookies,クッキー";
const MESSAGE_FIELDS: &str =
    "message,reply,comment,chat,mensaje,comentario,nachricht,kommentar,commentaire,メッセージ,コメント";

pub fn risk(text: &str) -> Option<Risk> {
    RISKY.iter().find(|(_, phrases)| says(text, phrases)).map(|(risk, _)| *risk)
}

pub fn speaks_of(text: &str, risk: Risk) -> bool {
    RISKY.iter().any(|(own, phrases)| *own == risk && says(text, phrases))
}

pub fn is_assent(text: &str) -> bool {
    says(text, ASSENT)
}

pub fn is_harmless(text: &str) -> bool {
    says(text, HARMLESS)
}

pub fn is_about_filters(text: &str) -> bool {
    says(text, FILTERS)
}

/// Whether an option that was found has a risk in its words that the one asked for lacked.
pub fn is_graver(found: &str, asked: &str) -> bool {
    risk(found).is_some_and(|graver| risk(asked) != Some(graver))
}

pub fn is_about_cookies(text: &str) -> bool {
    says(text, COOKIES)
}

pub fn is_message_field(name: &str) -> bool {
    says(name, MESSAGE_FIELDS)
}

fn says(text: &str, phrases: &str) -> bool {
    // Characters with no width could split a word without showing.
    let folded = words::fold(text).replace(['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}'], "");
    let words: Vec<_> = folded.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let spaced = format!(" {} ", words.join(" "));
    phrases
        .split(',')
        .any(|phrase| if phrase.is_ascii() { spaced.contains(&format!(" {phrase} ")) } else { folded.contains(phrase) })
}
