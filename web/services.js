// The addresses that the page starts with. `keepsake site` writes its own, where "" means none.

import { SITE } from "./folders.js";

export const GATEWAY = SITE.href;
export const RELAY = SITE.href;
