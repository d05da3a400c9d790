"""The index on disk: its tables, and how they are written, rewound and published."""
