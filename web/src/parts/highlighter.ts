/** The common languages alone, in a file that is loaded only for a block of code. */
import { common, createLowlight } from "lowlight";

export const highlighter = createLowlight(common);
