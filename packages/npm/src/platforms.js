// Each platform's binary is in a package of its own, and npm installs only the one that fits.

export const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];

/** @param {string} platform */
export const packageOf = (platform) => `@streamcert/${platform}`;

/** @param {string} platform */
export const binaryOf = (platform) => (platform.startsWith("win32") ? "streamcert.exe" : "streamcert");
