/** @file Loads the panel's wasm, which mounts itself. The CSP allows no inline script. */
import init from './wasm/panel.js';

init();
