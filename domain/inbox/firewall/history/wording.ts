// The words with which mail programs introduce an earlier mail.

const anyOf = (words: string): RegExp => new RegExp(`^(?:${words})$`, "iu");
export const FROM = anyOf(
  "from|von|de|de la|van|da|fra|från|frá|od|nadawca|feladó|lähettäjä|saatja|šalje|kimden|gönderen|expéditeur|absender|afzender|mittente|remitente|pošiljatelj|siuntėjas|nuo|dari|từ|от|от кого|отправитель|від|від кого|από|מאת|من|از|จาก|प्रेषक|差出人|送信元|送信者|发件人|寄件者|寄件人|보낸 ?사람",
);
export const SENT = anyOf(
  "sent|gesendet|envoyé|enviad[oa](?: el| em)?|verzonden|inviato|skickat|sendt|lähetetty|wysłano|odesláno|отправлено|送信日時|发送时间|寄件日期|보낸 날짜|נשלח|تاريخ الإرسال",
);
export const DATED = anyOf("date|datum|dato|data|fecha|дата|日付|日時|日期|날짜");
export const TO = anyOf("to|cc|an|à|a|pour|para|aan|till?|do|komu|кому|宛先|收件人|收件者|받는 ?사람|אל|إلى");
export const SUBJECT = anyOf(
  "subject|betreff|objet|sujet|asunto|assunto|onderwerp|oggetto|[äe]mne|aihe|temat|p[řr]edm[ěe]t|tárgy|teema|subiect(?:ul)?|konu|тема|θέμα|件名|主题|主旨|제목|נושא|الموضوع",
);
export const TITLE = anyOf(
  "original (?:message|e-?mail|appointment)|(?:begin )?forwarded message(?: from .*)?|forwarded by .*|reply message|urspr[üu]ngliche nachricht|original-?nachricht|(?:anfang der )?weitergeleiteten? nachricht|message d['’]origine|message original|message transf[ée]r[ée]|d[ée]but du message r[ée]exp[ée]di[ée]|(?:inicio del )?mensaje (?:original|reenviado)|(?:inizio )?messaggio (?:originale|inoltrato)|(?:início da )?mensagem (?:original|encaminhada)|oorspronkelijk bericht|(?:begin )?doorgestuurd bericht|p[ůu]vodn[íi] zpr[áa]va|p[řr]eposlan[áa] zpr[áa]va|исходное сообщение|пересылаемое сообщение|原始邮件|转发的?邮件|元のメッセージ|원본 메[시일]지?",
);
/** Mutt, Horde and Yandex close a forward with a dashed line that opens with one of these. */
export const END = /^(?:end|ende|einde|fin|fine|fim|конец) /iu;
export const WROTE =
  /(?<!\p{L})(?:wrote|writes|schrieb|geschrieben|a [ée]crit|escribi[óo]|ha scritto|escreveu|schreef|geschreven|skrev|kirjoitti|kirjutas|nap[ií]sal|napsal|napisa[łlo]|írta|a scris|yazdı|έγραψε|пишет|пише|написа[лв]|писал|đã viết|menulis|כתב|מאת|كتب|작성)a?(?!\p{L})|写道|寫道|のメール|書きました/iu;
/** "Ann wrote to ask for two more people:" is the sender's own sentence. */
export const WROTE_IN_PROSE = /\b(?:wrote|writes) (?!on\b)\p{L}|\b(?:I|[Ww]e) wrote/u;
export const OPENS_WITH_ON = /^(?:on|am|le|el|il|em|op|den|dne|w dniu) /i;
