import IMask from "imask";
import { reportOnSave } from "./save.js";

const mask = IMask(document.getElementById("phone"), { mask: "(000) 000-0000" });

reportOnSave(() => mask.unmaskedValue);
