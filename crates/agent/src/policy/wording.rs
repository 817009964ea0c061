//! What a control's words say that it does, in English, Spanish, German, French, Portuguese, Italian, Dutch, Russian,
//! Japanese and Chinese.
//!
//! The words decide the kind of approval card, and whether it comes before the click. A write is held regardless.
//! Phrases are written as [`words::fold`] leaves them.

use protocol::Risk;
use text::words;

struct Vocabulary {
    risk: Risk,
    /// Unambiguous commands.
    orders: &'static str,
    /// Words that name the risk, but may also label a heading, a tab or a button that opens a form.
    names: &'static str,
    /// Words with other meanings too.
    hints: &'static str,
    /// Phrases with which a dialog warns of the risk.
    warnings: &'static str,
}

const VOCABULARIES: [Vocabulary; 5] = [
    Vocabulary {
        risk: Risk::Pay,
        orders: "pay,buy,place order,place your order,place my order,order now,confirm order,complete order,\
            submit order,confirm booking,complete booking,confirm and book,complete purchase,confirm purchase,\
            confirm payment,reserve now,place bid,pagar,comprar,realizar pedido,confirmar pedido,finalizar pedido,\
            finalizar compra,bezahlen,kaufen,zahlungspflichtig,kostenpflichtig,bestellung abschicken,\
            bestellung aufgeben,bestellung abschließen,payer,acheter,passer la commande,valider la commande,\
            confirmer la commande,paga,acquista,conferma ordine,betalen,betaal,kopen,bestelling plaatsen,оплатить,\
            купить,購入する,支払う,注文を確定,予約を確定,買う,立即支付,确认支付,立即购买,提交订单",
        names: "purchase,payment,checkout,check out now,book now,donate,transfer,withdraw,subscribe,upgrade,pago,compra,\
            tramitar pedido,donar,transferir,suscribirse,reservar,zahlen,bestellen,buchen,spenden,uberweisen,abonnieren,\
            paiement,commander,reserver,faire un don,virement,abonner,assinar,prenota,abbonati,bonifico,boeken,\
            overmaken,заказать,перевести,забронировать,購入,支払,注文,決済,送金,振込,寄付,予約する,支付,付款,购买,转账,充值",
        hints: "book,order,rent,renew,top up,membership,reserve,bid,tip,unlock,alquilar,renovar,recargar,leihen,\
            verlangern,aufladen,louer,renouveler,recharger,alugar,noleggia,rinnova,ricarica,huren,verlengen,продлить,\
            пополнить,レンタル,チャージ,续费,预订,💳",
        warnings: "be charged,will charge,be billed,be debited,cobrara,cobrado,belastet,abgebucht,debite,debitee,\
            addebitato,addebiteremo,afgeschreven,спишется,списано,請求され,扣款,扣除",
    },
    Vocabulary {
        risk: Risk::Delete,
        orders: "delete,remove,erase,destroy,wipe,purge,deactivate,unsubscribe,revoke,close account,close my account,\
            cancel order,cancel my order,cancel subscription,cancel my subscription,cancel booking,move to bin,\
            move to trash,empty bin,empty trash,eliminar,borrar,suprimir,quitar,loschen,entfernen,kundigen,supprimer,\
            effacer,retirer,resilier,excluir,apagar,remover,elimina,rimuovi,verwijderen,verwijder,удалить,削除,消去,\
            退会,解約,删除,🗑",
        names: "discard,trash,descartar,verwerfen,破棄",
        hints: "clear,bin,empty,cancel,leave,vaciar,cancelar,leeren,stornieren,vider,annuler,esvaziar,cancella,svuota,\
            legen,opzeggen,очистить,отменить,清空,取消",
        warnings: "be deleted,be removed,be erased,permanently,cannot be undone,can t be undone,irreversible,\
            no se puede deshacer,endgultig,unwiderruflich,ruckgangig,definitivement,permanentemente,definitivamente,\
            definitief,безвозвратно,навсегда,元に戻せ,永久,se eliminara,se borrara,sera eliminado,sera eliminada,wird geloscht,\
            sera supprime,sera supprimee,sera apagado,sera apagada,sera excluido,sera excluida,verra eliminato,\
            wordt verwijderd,будет удален,будет удалено,будет удалена,削除されます,将被删除",
    },
    Vocabulary {
        risk: Risk::Grant,
        orders: "grant,authorize,authorise,allow,approve,give access,make admin,make public,autorizar,permitir,conceder,\
            aprobar,erlauben,zulassen,gewahren,autorisieren,genehmigen,autoriser,accorder,approuver,aprovar,autorizza,\
            consenti,toestaan,machtigen,разрешить,許可,承認,付与,授权,允许",
        names: "invite,install,invitar,freigeben,einladen,inviter,convidar,invita,uitnodigen,пригласить,招待,邀请",
        hints: "access,admin,owner,permission,permissions,acceso,zugriff,acces,acesso,accesso,toegang,доступ,権限,权限",
        warnings: "will have access,will get access,wants access,wants to access",
    },
    Vocabulary {
        risk: Risk::Publish,
        orders: "publish,go live,deploy,merge,publicar,veroffentlichen,publier,pubblica,publiceren,опубликовать,投稿する,\
            公開する,发布",
        names: "post,tweet,retweet,repost,share,comment,compartir,comentar,posten,teilen,kommentieren,partager,\
            commenter,compartilhar,condividi,commenta,plaatsen,delen,поделиться,投稿,公開,共有,シェア,分享,评论",
        hints: "public",
        warnings: "be published,be visible to everyone",
    },
    Vocabulary {
        risk: Risk::Send,
        orders: "send,resend,enviar,mandar,senden,absenden,abschicken,versenden,envoyer,invia,versturen,verstuur,\
            verzenden,отправить,送信,送る,发送",
        names: "reply,responder,antworten,repondre,rispondi,beantwoorden,ответить,返信,回复",
        hints: "forward,plane,paperplane,reenviar,weiterleiten,encaminhar,inoltra,doorsturen,переслать,転送,转发,➤,✈,📤",
        warnings: "be sent",
    },
];

/// Words that agree to whatever the text around them proposes.
pub const ASSENT: &str = "ok,okay,yes,confirm,submit,accept,agree,complete,finish,si,confirmar,aceptar,finalizar,ja,\
    bestatigen,oui,confirmer,valider,sim,conferma,bevestigen,bevestig,да,подтвердить,はい,確定,実行,确定,确认,是";
/// Words that agree in a dialog, and elsewhere may lead to the next page.
pub const ONWARD: &str =
    "continue,proceed,continuar,weiter,fortfahren,continuer,continua,doorgaan,продолжить,確認,続行,继续";
pub const SAVING: &str = "save,update,add,create,like,follow,star,mark,favorite,favourite,wishlist,rename,archive,\
    guardar,anadir,crear,speichern,hinzufugen,erstellen,enregistrer,ajouter,creer,salvar,adicionar,salva,aggiungi,\
    opslaan,toevoegen,сохранить,добавить,保存,追加,添加,收藏";
pub const SEARCHING: &str = "search,find,filter,filters,sort,look up,lookup,buscar,busqueda,filtrar,filtro,filtros,\
    ordenar,suchen,suche,filtern,sortieren,sortierung,rechercher,recherche,filtrer,filtre,filtres,trier,pesquisar,\
    pesquisa,cerca,ricerca,filtra,filtri,ordina,zoeken,zoek,filteren,sorteren,поиск,наити,искать,фильтр,фильтры,\
    сортировка,検索,絞り込,フィルタ,並び替え,搜索,查询,筛选,排序";
pub const FILTERS: &str = "filter,filters,filtro,filtros,filtre,filtres,filtri,фильтр,фильтры,フィルタ,筛选";
/// These lead to the page on which one pays.
pub const CHECKOUT: &str = "checkout,to payment,history,methods,details";
/// Words that ask to be shown more.
pub const BROWSING: &str = "preview,refresh,reload,load more,show more,see more,view more,show details,view details,\
    show all,view all,next page,previous page,older,earlier,newer,calculate,check availability,vista previa,cargar mas,ver mas,\
    mostrar mas,pagina siguiente,calcular,disponibilidad,disponibilidade,vorschau,mehr laden,mehr anzeigen,nachste seite,berechnen,apercu,actualiser,\
    voir plus,afficher plus,page suivante,calculer,ver mais,carregar mais,proxima pagina,anteprima,carica altri,\
    carica altre,mostra altri,mostra altre,pagina successiva,calcola,voorbeeld,meer laden,meer tonen,volgende pagina,предпросмотр,рассчитать,показать еще,\
    загрузить еще,следующая страница,プレビュー,もっと見る,さらに表示,次のページ,预览,刷新,加载更多,查看更多,更早,下一页";
/// Words that make a label the name of something to read, as in "Payment history".
pub const TOPICS: &str = "history,rules,faq,historial,verlauf,historique,historico,cronologia,storico,geschiedenis,\
    история,правила,履歴,方法,一覧,记录,历史,规则";
/// Endings that turn a verb into a state, where a script has no spaces to show it: "deleted", not "delete".
pub const STATES: &str = "され,済み,済の,已";
pub const QUESTIONS: &str = "how,why,wie,warum,hoe,как,почему,方法,如何";
/// The label of a list that chooses what is shown.
pub const VIEWING: &str = "show,view,display,mostrar,ver,vista,anzeigen,ansicht,afficher,affichage,exibir,mostra,\
    visualizza,tonen,weergave,показать,показывать,表示,查看,显示";
pub const DISMISSING: &str = "cancel,close,back,go back,no,not now,dismiss,discard,cancelar,cerrar,volver,abbrechen,\
    schließen,zuruck,nein,annuler,fermer,retour,non,fechar,voltar,nao,annulla,chiudi,indietro,annuleren,sluiten,terug,\
    nee,отмена,закрыть,назад,нет,キャンセル,閉じる,戻る,いいえ,取消,关闭,返回,×,✕";
pub const CART: &str = "add to cart,add to basket,add to bag,anadir al carrito,in den warenkorb,ajouter au panier,\
    adicionar ao carrinho,aggiungi al carrello,in winkelwagen,в корзину,カートに,加入购物车";
pub const COOKIES: &str = "cookie,cookies,куки,クッキー";
pub const MESSAGE_FIELDS: &str = "message,reply,comment,chat,write,say,aa,mensaje,comentario,escribe,nachricht,kommentar,\
    commentaire,mensagem,messaggio,commento,bericht,reactie,сообщение,комментарии,メッセージ,コメント,消息,评论";
/// Words that make an amount one that is about to be paid.
pub const CHARGES: &str = "total,charged,charge,billed,due,to pay,ending,importe,cobro,gesamt,gesamtbetrag,summe,\
    gesamtsumme,montant,totale,totaal,итого,к оплате,合計,請求,合计,总计,应付";

/// A text, ready to be compared with phrases.
pub struct Wording {
    folded: String,
    /// Its words, each between spaces.
    spaced: String,
}

impl Wording {
    pub fn of(text: &str) -> Self {
        // Characters with no width could split a word without showing.
        let folded =
            words::fold(text).replace(['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}'], "");
        let words: Vec<_> = folded.split(|c: char| !is_spaced(c)).filter(|word| !word.is_empty()).collect();
        Self { spaced: format!(" {} ", words.join(" ")), folded }
    }

    /// Whether it holds one of the phrases, which are separated by commas.
    pub fn says(&self, phrases: &str) -> bool {
        phrases.split(',').any(|phrase| match phrase.starts_with(is_spaced) {
            true => self.spaced.contains(phrase) && self.spaced.contains(&format!(" {phrase} ")),
            false => self.folded.contains(phrase),
        })
    }

    /// Whether it is one of the phrases and no more.
    pub fn is(&self, phrases: &str) -> bool {
        let is_it =
            |phrase: &str| phrase == self.folded.trim() || (self.folded.is_ascii() && phrase == self.spaced.trim());
        phrases.split(',').any(is_it)
    }

    pub fn order(&self) -> Option<Risk> {
        self.first(|own| self.says(own.orders))
    }

    pub fn risk(&self) -> Option<Risk> {
        self.first(|own| self.says(own.orders) || self.says(own.names))
    }

    pub fn hint(&self) -> Option<Risk> {
        self.risk().or_else(|| self.first(|own| self.says(own.hints)))
    }

    /// The risk that this text announces.
    pub fn announced_risk(&self) -> Option<Risk> {
        self.first(|own| self.says(own.warnings))
    }

    /// What agreeing to this text would do.
    pub fn warning(&self) -> Option<Risk> {
        self.first(|own| self.says(own.orders) || self.says(own.warnings))
    }

    /// Whether a number stands beside a currency's sign or code.
    pub fn has_amount(&self) -> bool {
        const CURRENCIES: &str =
            "$ € £ ¥ ₹ ₽ ₩ ₺ ₪ ฿ 円 元 usd eur gbp jpy cny chf cad aud brl inr pln sek nok dkk czk kr zł kc руб";
        let is_at = |(at, currency): (usize, &str)| {
            let (before, after) = (&self.folded[..at], &self.folded[at + currency.len()..]);
            let is_letter = |c: char| c.is_alphabetic() && is_spaced(c);
            let is_in_word =
                currency.starts_with(is_letter) && (before.ends_with(is_letter) || after.starts_with(is_letter));
            let is_digit = |c: char| c.is_ascii_digit();
            !is_in_word && (before.trim_end().ends_with(is_digit) || after.trim_start().starts_with(is_digit))
        };
        CURRENCIES.split(' ').any(|currency| self.folded.match_indices(currency).any(is_at))
    }

    fn first(&self, holds: impl Fn(&Vocabulary) -> bool) -> Option<Risk> {
        VOCABULARIES.iter().find(|own| holds(own)).map(|own| own.risk)
    }
}

fn is_spaced(c: char) -> bool {
    c.is_alphanumeric() && !words::is_unspaced(c)
}

pub fn risk(text: &str) -> Option<Risk> {
    Wording::of(text).risk()
}

pub fn speaks_of(text: &str, risk: Risk) -> bool {
    let text = Wording::of(text);
    VOCABULARIES.iter().any(|own| own.risk == risk && (text.says(own.orders) || text.says(own.names)))
}

/// Whether the matched option's label names a risk that the requested option's label did not.
pub fn has_added_risk(found: &str, asked: &str) -> bool {
    risk(found).is_some_and(|graver| risk(asked) != Some(graver))
}
