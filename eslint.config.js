import js from '@eslint/js';
import stylistic from '@stylistic/eslint-plugin';

export default [
    js.configs.recommended,
    {
        files: ['report/format/html/page/*.js'],
        languageOptions: { sourceType: 'script' },
        plugins: { '@stylistic': stylistic },
        rules: {
            // The scripts are joined into one, and share its scope. tsc finds undefined names.
            'no-undef': 'off',
            'eqeqeq': 'error',
            'no-var': 'error',
            'prefer-const': 'error',
            'max-lines': ['error', 300],
            '@stylistic/semi': 'error',
            '@stylistic/max-len': ['error', 100],
            // Markup is never built from strings, so that text from a build stays text.
            'no-eval': 'error',
            'no-restricted-properties': [
                'error',
                { property: 'innerHTML' },
                { property: 'outerHTML' },
                { property: 'insertAdjacentHTML' },
            ],
        },
    },
];
