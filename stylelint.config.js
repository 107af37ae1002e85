export default {
    extends: 'stylelint-config-standard',
    rules: {
        // Blank lines set the groups of colours apart.
        'custom-property-empty-line-before': null,
    },
};
